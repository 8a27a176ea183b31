#pragma once

#include <string>
#include <vector>

#include "sim/engines/starpu/scheduler_choice.hpp"
#include "sim/scenario/scenario.hpp"

namespace dagcast::starpu {

/// The name that the machine has in StarPU's sampling folder.
inline constexpr std::string_view kSamplingHost = "machine";

/// A platform in StarPU's terms.
struct MachineSetup {
  Variables variables;
  std::map<std::string, std::string> bus_files;  // by suffix
  std::vector<std::string> warnings;
};

/// Raises InputError, naming the field, for what StarPU cannot express.
MachineSetup describe_machine(const Scenario& scenario);

/// The SimGrid host of a worker, or of a memory.
std::string worker_host(const Machine& machine, WorkerId worker);
std::string memory_host(NodeId node);

}  // namespace dagcast::starpu
