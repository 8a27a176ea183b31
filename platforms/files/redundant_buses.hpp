#pragma once

#include "platforms/platform.hpp"

namespace dagcast {

/// Removes each bus for which another, no wider, carries all of the same traffic. No transfer's rate changes.
/// Only per-pair links may cross buses.
void drop_redundant_buses(Platform& platform);

}  // namespace dagcast
