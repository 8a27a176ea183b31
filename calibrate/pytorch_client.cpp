#include "calibrate/pytorch_client.hpp"

#include <cstdlib>
#include <filesystem>

#include "calibrate/portable/gpu_exit_status.hpp"
#include "core/io/files.hpp"
#include "core/io/scratch_folder.hpp"
#include "sim/hosting/child.hpp"

namespace dagcast {

std::string pytorch_script() { return Child::path_of_helper("dagcast_measure.py"); }

int measure_with_pytorch(const std::string& list, const std::string& samples_path,
                         const std::vector<std::string>& flags) {
  const ScratchFolder scratch;
  const std::string list_path = scratch.path() + "/list";
  write_scratch_file(list_path, list);
  const char* python = std::getenv("DAGCAST_PYTHON");
  std::vector<std::string> command{python == nullptr ? "python3" : python, pytorch_script(), list_path,
                                   std::filesystem::absolute(samples_path)};
  command.insert(command.end(), flags.begin(), flags.end());
  const int status = Child::run_command(command);
  if (status == kCannotStart) return kNoPytorch;
  if (status == 2) reject("PyTorch measured nothing");
  if (status != 0 && status != kNoGpu && status != kNoPytorch)
    throw SimulationError(fmt::format("measuring through PyTorch ended with status {}", status));
  return status;
}

void require_measured(int status) {
  if (status == kNoPytorch) reject("this needs PyTorch; set DAGCAST_PYTHON to a Python that has it");
  if (status == kNoGpu) reject("this machine has no GPU that PyTorch can use");
}

}  // namespace dagcast
