#pragma once

#include "core/graph/task_graph.hpp"
#include "core/io/field.hpp"
#include "core/options.hpp"

namespace dagcast {

/// The training graph of a file that lists a network's operators, forward and back, as `dagcast.capture` writes it.
TaskGraph train_operator_file(const Field& root, const Spec& spec);

}  // namespace dagcast
