#pragma once

#include <sched.h>

#include <string>
#include <vector>

#include "core/ids.hpp"

namespace dagcast::native {

/// The part of this machine that the process may use, from hwloc.
struct Topology {
  std::string cpu_model;
  std::vector<cpu_set_t> cores;  // each with its hardware threads, in the order in which StarPU gives them to workers
  std::uint32_t sockets = 1;
  Bytes memory_bytes = 0;
  Bytes last_level_cache_bytes = 0;  // of all cores together
  std::string hwloc_version;
};

const Topology& this_machine();

/// Keeps the calling thread on some cores, for as long as it lives.
class CoreBinding {
 public:
  CoreBinding(std::size_t first_core, std::size_t end_core);
  CoreBinding(const CoreBinding&) = delete;
  CoreBinding& operator=(const CoreBinding&) = delete;
  ~CoreBinding();

 private:
  cpu_set_t before_{};
};

}  // namespace dagcast::native
