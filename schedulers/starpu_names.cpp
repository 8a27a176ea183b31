#include "schedulers/starpu_names.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace dagcast::starpu {

const std::vector<std::string>& scheduler_names() {
  static const std::vector<std::string> kNames = split(
      "eager prio random ws lws dm dmda dmdap dmdar dmdas dmdasd heteroprio peager pheft graph_test modular-eager "
      "modular-eager-prefetching modular-eager-prio modular-prio modular-prio-prefetching modular-random "
      "modular-random-prio modular-random-prefetching modular-random-prio-prefetching modular-prandom "
      "modular-prandom-prio modular-ws modular-gemm modular-dmda modular-dmdap modular-dmdar modular-dmdas "
      "modular-heft modular-heft-prio modular-heft2 modular-pheft modular-heteroprio modular-heteroprio-heft",
      ' ');
  return kNames;
}

bool knows_scheduler(const std::string& name) { return std::ranges::count(scheduler_names(), name) > 0; }

}  // namespace dagcast::starpu
