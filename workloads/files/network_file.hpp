#pragma once

#include "core/graph/task_graph.hpp"
#include "core/io/field.hpp"
#include "core/options.hpp"

namespace dagcast {

/// The training graph of a network file, under the options of `spec`.
TaskGraph train_network_file(const Field& root, const Spec& spec);

}  // namespace dagcast
