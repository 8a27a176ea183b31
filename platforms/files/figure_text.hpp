#pragma once

#include <fmt/core.h>

#include <string>

namespace dagcast {

// Figures as a platform file writes them, with seven significant digits.

inline std::string bandwidth_text(double bytes_per_s) { return fmt::format("{:.7g}GB/s", bytes_per_s / 1e9); }
inline std::string time_text(double seconds) { return fmt::format("{:.7g}us", seconds * 1e6); }
inline std::string power_text(double watts) { return fmt::format("{:.7g}W", watts); }
inline std::string picojoules_text(double joules) { return fmt::format("{:.7g}", joules * 1e12); }
inline std::string speed_text(double flops_per_s) { return fmt::format("{:.7g}GFLOP/s", flops_per_s / 1e9); }
inline std::string frequency_text(double hertz) { return fmt::format("{:.7g}GHz", hertz / 1e9); }
inline std::string percentage_text(double share) { return fmt::format("{:.7g}%", share * 100); }

}  // namespace dagcast
