#pragma once

#include "core/options.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

/// What a workload is told of the platform that it is about to run on.
RunContext context_of(const Platform& platform);

}  // namespace dagcast
