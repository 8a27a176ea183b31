#include "sim/engines/native/helper/topology.hpp"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace dagcast::native {
namespace {

template <class Visit>
void for_each_object(hwloc_topology_t topology, hwloc_obj_type_t type, Visit visit) {
  for (hwloc_obj_t object = nullptr; (object = hwloc_get_next_obj_by_type(topology, type, object)) != nullptr;) {
    visit(*object);
  }
}

Topology discover() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0 || hwloc_topology_load(topology) != 0)
    throw SimulationError("hwloc cannot read this machine's topology");
  Topology machine{.cpu_model = "unknown CPU", .hwloc_version = HWLOC_VERSION};
  for_each_object(topology, HWLOC_OBJ_NUMANODE,
                  [&](const hwloc_obj& node) { machine.memory_bytes += node.attr->numanode.local_memory; });

  hwloc_bitmap_t allowed = hwloc_bitmap_alloc();
  if (hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) == 0)
    hwloc_topology_restrict(topology, allowed, HWLOC_RESTRICT_FLAG_REMOVE_CPULESS);
  hwloc_bitmap_free(allowed);
  for_each_object(topology, hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) > 0 ? HWLOC_OBJ_CORE : HWLOC_OBJ_PU,
                  [&](const hwloc_obj& core) {
                    hwloc_cpuset_to_glibc_sched_affinity(topology, core.cpuset, &machine.cores.emplace_back(),
                                                         sizeof(cpu_set_t));
                  });
  machine.sockets = std::max(1, hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PACKAGE));
  for_each_object(topology, HWLOC_OBJ_PACKAGE, [&](hwloc_obj& package) {
    if (const char* model = hwloc_obj_get_info_by_name(&package, "CPUModel")) machine.cpu_model = trim(model);
  });
  for (const hwloc_obj_type_t level : {HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L2CACHE}) {
    if (machine.last_level_cache_bytes > 0) break;
    for_each_object(topology, level,
                    [&](const hwloc_obj& cache) { machine.last_level_cache_bytes += cache.attr->cache.size; });
  }
  hwloc_topology_destroy(topology);
  return machine;
}

}  // namespace

const Topology& this_machine() {
  static const Topology kMachine = discover();
  return kMachine;
}

CoreBinding::CoreBinding(std::size_t first_core, std::size_t end_core) {
  cpu_set_t wanted{};
  for (std::size_t core = first_core; core < end_core; ++core) CPU_OR(&wanted, &wanted, &this_machine().cores[core]);
  sched_getaffinity(0, sizeof before_, &before_);
  sched_setaffinity(0, sizeof wanted, &wanted);
}

CoreBinding::~CoreBinding() { sched_setaffinity(0, sizeof before_, &before_); }

}  // namespace dagcast::native
