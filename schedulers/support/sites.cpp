#include "schedulers/support/sites.hpp"

#include <tuple>

namespace dagcast {

std::vector<Site> sites_of(const Runtime& runtime) {
  const auto place_of = [&](WorkerId id) {
    const Worker& worker = runtime.machine().workers()[id];
    return std::tuple(worker.group, worker.node, worker.socket);
  };
  std::vector<Site> sites;
  for (const WorkerId worker : runtime.workers()) {
    if (sites.empty() || place_of(sites.back().workers[0]) != place_of(worker)) sites.emplace_back();
    sites.back().workers.push_back(worker);
  }
  return sites;
}

}  // namespace dagcast
