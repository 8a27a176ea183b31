#pragma once

#include <vector>

#include "core/ids.hpp"

namespace dagcast::native {

/// What a real run did. Dates count from the first submission.
struct Timeline {
  struct Execution {
    TaskId task;    // kNoId for a merge
    DataId merged;  // kNoId for any other task
    OperationId operation;
    WorkerId worker;
    double start_s;
    double end_s;
  };

  std::vector<Execution> executions;  // in order of start
  std::vector<double> submitted_s;    // by task
  double start_s = 0;                 // the end of the warm-up, whose executions are left out
  double submission_end_s = 0;
};

}  // namespace dagcast::native
