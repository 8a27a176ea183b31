#pragma once

#include "study/study.hpp"

namespace dagcast {

/// Replaces `workload.plan: all` with the parallel plans that the study's networks have on its machines.
void expand_plans(Study& study);

}  // namespace dagcast
