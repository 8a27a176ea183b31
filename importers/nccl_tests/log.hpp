#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/graph/collective.hpp"

namespace dagcast::nccl_tests {

struct Timing {
  double size_bytes;
  double time_s;  // out of place
};

/// The output of one of nccl-tests' programs.
struct Run {
  int line = 0;
  std::string program;             // empty where the version does not print it
  std::vector<std::string> hosts;  // by rank
  std::vector<Timing> timings;
  std::vector<Collective::Kind> kinds;  // that its columns allow
  bool is_checked_in_place = false;     // as sendrecv and alltoall never are
};

/// A file may have several runs, and lines of NCCL's or the launcher's own between them.
std::vector<Run> read_runs(const std::string& path);

/// The collective that a program's or a file's name holds, if dagcast has it.
std::optional<Collective::Kind> kind_named_in(const std::string& text);

}  // namespace dagcast::nccl_tests
