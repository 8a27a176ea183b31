#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace dagcast {

/// The constants of one kind of kernel on one GPU. Each kind uses only some; docs/gpus.md has the formulas.
struct KernelModel {
  double efficiency = 1;  // the share of the peak that its inner loop reaches
  double bandwidth = 1;   // the share of the memory's bandwidth that it reaches
  double latency_s = 0;
  double ramp = 0;       // what a block spends to start and end, in steps of its inner loop
  double full_tile = 0;  // the side of the smallest tile that keeps a multiprocessor busy
  double last_wave = 0;  // how much the empty part of the last wave of blocks costs
  double split_latency_s = 0;
  double softmax = 0;  // what the softmax costs, in features of a head
  double passes = 0;   // over its data, beyond those that the kernel must make
  bool is_borrowed = false;
};

/// One point of a GPU's range of clocks.
struct ClockPoint {
  double clock_hz;
  double voltage;     // as a share of that at the highest clock
  double idle_share;  // of the draw when idle at the highest clock
};

/// What a GPU draws above idle. The figures hold at the highest clock.
struct PowerModel {
  double active_w = 0;                // whenever a kernel runs
  double joules_per_flop = 0;         // in fp32
  double joules_per_tensor_flop = 0;  // in 16 bits
  double joules_per_byte = 0;
  double held_share = 1;           // of the power limit, at which the governor holds the mean draw
  double burst_j = 0;              // what a run may draw beyond the limit before the governor acts
  double memory_clock_hz = 0;      // below this clock, the multiprocessors cannot keep the memory busy
  std::vector<ClockPoint> clocks;  // ascending
  bool is_borrowed = false;
};

/// How a GPU runs the kernels that it has no rows for.
struct GpuModel {
  std::uint32_t multiprocessors = 0;
  std::map<std::string, KernelModel, std::less<>> kernels;
  std::optional<PowerModel> power;
  std::optional<double> power_limit_w;

  // What follows from a run's workload, as shares of the highest clock.
  double clock = 1;
  double unforced_clock = 1;  // without the user's power_cap or frequency
};

}  // namespace dagcast
