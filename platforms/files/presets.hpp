#pragma once

#include <string_view>
#include <vector>

namespace dagcast {

/// A file that is built into the program.
struct Preset {
  std::string_view name;
  std::string_view text;
};

const std::vector<Preset>& presets();
const std::vector<Preset>& built_in_runtimes();
const std::vector<Preset>& gpu_models();

}  // namespace dagcast
