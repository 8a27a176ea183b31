#pragma once

#include "core/graph/task_graph.hpp"
#include "core/io/field.hpp"

namespace dagcast {

/// Reads `shape`, `precision`, `flops` and `bytes`, which tasks and measured kernels write alike. The last two
/// override what the catalogue derives from the shape.
Operation read_kernel_call(const Field& entry, const std::string& kernel);

}  // namespace dagcast
