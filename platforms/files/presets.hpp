#pragma once

#include <string_view>
#include <vector>

namespace dagcast {

/// A file that is built into the program.
struct Preset {
  std::string_view name;
  std::string_view text;
  /// The same values on the same lines, made by the build. YAML takes tens of times as long to read.
  std::string_view json;
};

const std::vector<Preset>& presets();
const std::vector<Preset>& built_in_runtimes();
const std::vector<Preset>& gpu_models();

}  // namespace dagcast
