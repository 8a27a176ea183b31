#pragma once

#include <span>

#include "importers/nccl_tests/log.hpp"

namespace dagcast::nccl_tests {

/// A time of latency + (S + sqrt(S x ramp)) x per_byte for a size S.
struct Line {
  double latency_s = 0;
  double s_per_byte = 0;
  double ramp_bytes = 0;

  double time_s(double size_bytes) const;
};

/// The line with the least squares of the relative errors.
Line fit_line(std::span<const Timing> timings);
/// The same with a given latency and ramp.
Line fit_slope(std::span<const Timing> timings, Line line);
/// The median of the relative errors.
double typical_error(std::span<const Timing> timings, const Line& line);

}  // namespace dagcast::nccl_tests
