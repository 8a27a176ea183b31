#pragma once

#include <optional>

#include "importers/kineto/profile.hpp"

namespace dagcast::kineto {

struct Call {
  std::string kernel;
  Shape shape;
};

/// The catalogue's kernel and shape for one of the profile's operators, if its name and its input shapes tell.
std::optional<Call> identify_call(const Profile& profile, std::size_t index);

}  // namespace dagcast::kineto
