#pragma once

namespace dagcast {

/// Of dagcast-measure-gpu and dagcast_measure.py. As for dagcast itself, 2 is bad input and 3 a failure on the way.
inline constexpr int kNoGpu = 4;
inline constexpr int kNoPytorch = 5;
/// The program, or a library of it, is missing.
inline constexpr int kCannotStart = 127;

}  // namespace dagcast
