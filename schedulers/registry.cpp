#include "core/registry.hpp"

#include "schedulers/eviction_policy.hpp"
#include "schedulers/scheduler.hpp"

// One line per policy; its file in scheduling/ or eviction/ defines the function.
#define DAGCAST_SCHEDULERS(ENTRY) \
  ENTRY(eager_scheduler)          \
  ENTRY(prio_scheduler)           \
  ENTRY(random_scheduler)         \
  ENTRY(ws_scheduler)             \
  ENTRY(lws_scheduler)            \
  ENTRY(dm_scheduler)             \
  ENTRY(dmda_scheduler)           \
  ENTRY(dmdar_scheduler)          \
  ENTRY(dmdas_scheduler)          \
  ENTRY(heft_scheduler)           \
  ENTRY(mheft_scheduler)          \
  ENTRY(heteroprio_scheduler)     \
  ENTRY(metis_scheduler)          \
  ENTRY(hfp_scheduler)            \
  ENTRY(darts_scheduler)

#define DAGCAST_EVICTION_POLICIES(ENTRY) \
  ENTRY(lru_eviction)                    \
  ENTRY(belady_eviction)                 \
  ENTRY(luf_eviction)                    \
  ENTRY(starpu_eviction)

namespace dagcast {

DAGCAST_DEFINE_REGISTRY(SchedulerInfo, schedulers, DAGCAST_SCHEDULERS)
DAGCAST_DEFINE_REGISTRY(EvictionInfo, eviction_policies, DAGCAST_EVICTION_POLICIES)

}  // namespace dagcast
