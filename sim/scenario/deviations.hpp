#pragma once

#include <map>
#include <string>

#include "platforms/platform.hpp"

namespace dagcast {

/// Factors on parts of a platform, for what-ifs and for tests of a verdict. Unlike overrides, they are relative, and
/// suit any platform.
using Deviations = std::map<std::string, double>;

inline constexpr const char* kLinkSpeeds = "links";  // within a node
inline constexpr const char* kNetworkSpeed = "network";
inline constexpr const char* kDiskSpeed = "disk";
inline constexpr const char* kMemorySizes = "memory";  // of devices, and of host RAM above a disk
inline constexpr const char* kNoOverheads = "no overheads";

/// The key for the times of a group's kernels of one error_class_of.
inline std::string kernel_times_of(const std::string& group, const std::string& error_class) {
  return error_class + " on " + group;
}

void deviate(Platform& platform, const Deviations& deviations);

}  // namespace dagcast
