#include "sim/scenario/deviations.hpp"

namespace dagcast {

void deviate(Platform& platform, const Deviations& deviations) {
  if (deviations.empty()) return;
  const auto factor = [&](const char* key) { return deviations.contains(key) ? deviations.at(key) : 1.0; };
  const auto scale_size = [&](Bytes& bytes) {
    if (bytes != kUnlimitedBytes) bytes = static_cast<Bytes>(static_cast<double>(bytes) * factor(kMemorySizes));
  };

  platform.link_speedup *= factor(kLinkSpeeds);
  if (std::optional<Network>& network = platform.cluster.network) {
    // `link_speedup` applies to the network too.
    const double own = factor(kNetworkSpeed) / factor(kLinkSpeeds);
    network->bandwidth_bytes_per_s *= own;
    if (network->backbone_bytes_per_s) *network->backbone_bytes_per_s *= own;
  }
  if (platform.disk) {
    platform.disk->read_bytes_per_s *= factor(kDiskSpeed);
    platform.disk->write_bytes_per_s *= factor(kDiskSpeed);
    scale_size(platform.host_memory_bytes);
  }
  if (deviations.contains(kNoOverheads)) {
    platform.runtime.clear_overheads();
    platform.runtime.scheduler_overheads_s.clear();
    platform.runtime.contention_overheads_s.clear();
  }
  for (DeviceGroup& group : platform.groups) {
    if (group.memory_bytes) scale_size(*group.memory_bytes);
    const std::string ending = kernel_times_of(group.name, "");
    for (const auto& [key, own] : deviations) {
      if (key.ends_with(ending)) group.cost_deviations[key.substr(0, key.size() - ending.size())] = own;
    }
  }
  for (OtherNodes& others : platform.cluster.others) {
    Platform changed = *others.platform;
    deviate(changed, deviations);
    others.platform = std::make_shared<const Platform>(std::move(changed));
  }
}

}  // namespace dagcast
