#pragma once

#include <string>
#include <vector>

namespace dagcast::starpu {

/// The policies of StarPU 1.4.7.
const std::vector<std::string>& scheduler_names();
bool knows_scheduler(const std::string& name);

}  // namespace dagcast::starpu
