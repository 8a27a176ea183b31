#include "platforms/files/presets.hpp"

namespace dagcast {

const std::vector<Preset>& presets() {
  static const std::vector<Preset> kPresets{
#include "presets_table.inc"
  };
  return kPresets;
}

const std::vector<Preset>& built_in_runtimes() {
  static const std::vector<Preset> kRuntimes{
#include "runtimes_table.inc"
  };
  return kRuntimes;
}

const std::vector<Preset>& gpu_models() {
  static const std::vector<Preset> kModels{
#include "gpus_table.inc"
  };
  return kModels;
}

}  // namespace dagcast
