#pragma once

#include <string>
#include <vector>

namespace dagcast {

/// The path of dagcast_measure.py.
std::string pytorch_script();

/// Runs that script on a list of kernels or a step, with the Python that DAGCAST_PYTHON names, or else python3. Returns
/// its exit status if that is 0, kNoGpu or kNoPytorch, and raises SimulationError for any other.
int measure_with_pytorch(const std::string& list, const std::string& samples_path,
                         const std::vector<std::string>& flags);

/// Raises InputError for kNoGpu and kNoPytorch.
void require_measured(int status);

}  // namespace dagcast
