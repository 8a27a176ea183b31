#pragma once

#include <string>

#include "sim/model/workers/workers.hpp"

namespace dagcast {

/// Says what waits for what, when tasks are left but nothing more can happen.
std::string describe_stall(const LiveGraph& graph, const CopyTable& copies, const Memories& memories,
                           const Workers& workers, std::size_t unfinished, const std::string& collective);

}  // namespace dagcast
