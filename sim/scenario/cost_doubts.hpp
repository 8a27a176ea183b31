#pragma once

#include <set>
#include <string>
#include <vector>

#include "sim/scenario/cost_table.hpp"

namespace dagcast {

/// The catalogue's kernels and the platform's own.
std::vector<std::string> known_kernels(const Machine& machine);

/// Warnings about costs that are valid, but probably not what the user meant.
std::set<std::string> doubts_about_costs(const Machine& machine, const TaskGraph& graph, const CostTable& costs);

}  // namespace dagcast
