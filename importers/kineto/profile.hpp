#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/graph/kernel.hpp"

namespace dagcast::kineto {

// Dates are in microseconds, as in the file. Names and threads are indices into Profile::names.

struct Span {
  std::uint32_t name = 0;
  std::uint32_t thread = 0;
  double start_us = 0;
  double end_us = 0;
  std::int64_t correlation = -1;  // shared by a call and what it puts on a GPU
  std::uint32_t process = 0;      // for GPU work, the track of its device
};

/// How a kernel's blocks fill one of the GPU's multiprocessors; all 0 if the trace does not say.
struct Launch {
  float blocks = 0;  // of the whole grid, per multiprocessor
  float warps = 0;
  float registers_per_thread = 0;
  float shared_bytes_per_block = 0;
};

struct GpuWork : Span {
  enum class Kind : std::uint8_t { kernel, host_copy, collective };

  Kind kind = Kind::kernel;
  std::pair<std::int64_t, std::int64_t> stream;  // the device, and its stream
  double bytes = 0;
  Launch launch = {};
  std::optional<Precision> precision = {};  // where its name tells that it used tensor cores
};

/// What the profiler says of a call that waits. Older traces have none.
struct SyncRecord {
  std::int64_t correlation;
  std::int64_t device;
  std::int64_t stream;
  std::int64_t awaited_stream;
  std::int64_t awaited_record;  // the correlation of the call that recorded the event
  std::uint32_t process;
};

struct Operator : Span {
  std::vector<Shape> inputs;  // empty for one that is no tensor
  std::vector<std::string> concrete_inputs;
  std::string type;  // of the first tensor
};

struct Multiprocessor {
  double threads = 0;
  double registers = 0;
  double shared_bytes = 0;
};

struct Device {
  std::int64_t id = 0;
  std::string name;
  double memory_bytes = 0;
  Multiprocessor multiprocessor = {};
};

struct Profile {
  std::vector<std::string> names;
  std::vector<Span> calls;  // to CUDA or HIP; this and the next two are in order of their starts
  std::vector<GpuWork> gpu_work;
  std::vector<Operator> operators;  // those with shapes, if they were asked for
  std::vector<SyncRecord> syncs;
  std::vector<Device> devices;
  std::size_t steps = 0;
  double start_us = 0;  // of the steps; without any, of all that the host did
  double end_us = 0;
  std::vector<std::string> warnings;
};

/// In one pass, keeping only what is needed. Raises InputError if the trace has no GPU work.
Profile read_profile(const std::string& path, bool with_operators);

}  // namespace dagcast::kineto
