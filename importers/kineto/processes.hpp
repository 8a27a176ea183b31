#pragma once

#include <vector>

#include "importers/kineto/profile.hpp"

namespace dagcast::kineto {

/// One profile for each process that launched GPU work. A trace that merges several ranks has several, whose
/// correlation ids collide.
std::vector<Profile> split_by_process(Profile profile);

}  // namespace dagcast::kineto
