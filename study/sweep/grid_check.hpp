#pragma once

#include <vector>

#include "study/listener.hpp"
#include "study/study.hpp"

namespace dagcast {

/// Loads everything that the runs need, and raises InputError, with its place in the study file, for anything that is
/// wrong in itself. A workload that does not fit a platform is only noted, as its runs will fail, unless none fits.
/// Returns the number of tasks in the runs.
std::uint64_t check_grid(const Study& study, const std::vector<std::size_t>& runs, unsigned jobs,
                         const Listener& listener);

/// The same for a grid that is too large to load: only its platforms, their varied fields and its policies.
void check_platforms_and_policies(const Study& study, unsigned jobs);

}  // namespace dagcast
