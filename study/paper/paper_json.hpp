#pragma once

#include "sim/json.hpp"
#include "study/paper/paper.hpp"

namespace dagcast {

/// The fields `charts` and `tables`.
Json json_of(const Paper& paper);

}  // namespace dagcast
