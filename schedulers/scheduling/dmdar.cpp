// dmdar: places tasks as dmda does. A worker runs first the task whose data are most nearly there, among those at
// least as urgent as its oldest. After StarPU's policy of that name.

#include "schedulers/support/deque_model.hpp"

namespace dagcast {

SchedulerInfo dmdar_scheduler() {
  return {"dmdar", "dmda, running tasks whose data are ready first", ready_data_options(),
          [](Runtime& runtime, const Options& options) {
            return make_deque_model(runtime, options, {.counts_transfers = true, .prefers_ready_data = true});
          }};
}

}  // namespace dagcast
