// dmdas: places tasks as dmda does. A worker runs its highest priority first and, among equals, the task whose data
// are most nearly there. After StarPU's policy of that name.

#include "schedulers/support/deque_model.hpp"

namespace dagcast {

SchedulerInfo dmdas_scheduler() {
  return {"dmdas", "dmda, by priority and then by ready data", ready_data_options(),
          [](Runtime& runtime, const Options& options) {
            return make_deque_model(
                runtime, options,
                {.counts_transfers = true, .prefers_ready_data = true, .order = QueueOrder::priority});
          }};
}

}  // namespace dagcast
