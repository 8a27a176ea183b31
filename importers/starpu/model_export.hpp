#pragma once

#include <string>
#include <vector>

#include "core/io/outputs.hpp"
#include "platforms/platform.hpp"

namespace dagcast::starpu {

/// Writes the platform's kernel rows into a sampling folder as history-based models of format 45, and returns the
/// files. Raises InputError, before it writes any, if one of them exists.
std::vector<std::string> export_models(const Platform& platform, const std::string& folder, const std::string& host,
                                       Outputs outputs = {{}, false});

}  // namespace dagcast::starpu
