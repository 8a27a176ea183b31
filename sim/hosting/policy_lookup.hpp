#pragma once

#include "sim/model/policy_choice.hpp"
#include "sim/request.hpp"

namespace dagcast {

/// Whose implementation a scheduler's option `code` asks for.
enum class SchedulerCode { unspecified, dagcast, starpu };

/// Removes that option, which every scheduler takes, from the spec.
SchedulerCode take_code_option(Spec& spec);

/// Ours, whatever the engine.
PolicyChoice choose_policies(const RunRequest& request, const Machine& machine);

/// A warning for each name in the runtime that is no scheduler's.
std::vector<std::string> doubts_about_scheduler_names(const RuntimeSettings& runtime);

/// Raises InputError unless the request names a scheduler exactly if the runtime has one.
void check_need_of_scheduler(const RunRequest& request, const RuntimeSettings& runtime);

}  // namespace dagcast
