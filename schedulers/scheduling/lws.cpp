// lws: work stealing in which a thief tries the closest workers first. Closeness is the time to copy a mebibyte from
// the victim's memory to the thief's; in one memory, the thief's own socket comes first; then the next id upwards.
// After StarPU's policy of that name, which takes the order from hwloc.

#include <algorithm>

#include "schedulers/support/sites.hpp"
#include "schedulers/support/work_stealing.hpp"

namespace dagcast {
namespace {

constexpr Bytes kYardstickBytes = Bytes{1} << 20;

class LocalityStealing final : public WorkStealing {
 public:
  explicit LocalityStealing(Runtime& runtime) : WorkStealing(runtime) {
    for (const Site& site : sites_of(runtime)) {
      for (std::size_t position = 0; position < site.workers.size(); ++position)
        seats_[site.workers[position]] = {places_.size(), position};
      places_.push_back({site.workers});
    }
  }

 private:
  /// A site, as its thieves see the others.
  struct Place {
    std::vector<WorkerId> workers;
    std::vector<std::size_t> places_by_closeness;
  };
  struct Seat {
    std::size_t place;
    std::size_t position;
  };

  std::optional<TaskId> steal(WorkerId thief) override {
    const Seat seat = seats_[thief];
    if (places_[seat.place].places_by_closeness.empty()) sort_places_around(seat.place);
    for (const std::size_t place : places_[seat.place].places_by_closeness) {
      const std::vector<WorkerId>& victims = places_[place].workers;
      const std::size_t first = place == seat.place ? seat.position : 0;
      for (std::size_t next = first; next < first + victims.size(); ++next) {
        if (const auto task = steal_from(victims[next < victims.size() ? next : next - victims.size()], thief))
          return task;
      }
    }
    return std::nullopt;
  }

  void sort_places_around(std::size_t own) {
    const auto node = [&](std::size_t place) { return runtime_.node_of(places_[place].workers[0]); };
    std::vector<std::size_t>& order = places_[own].places_by_closeness;
    for (std::size_t step = 0; step < places_.size(); ++step) order.push_back((own + step) % places_.size());
    std::ranges::stable_sort(order, {}, [&](std::size_t place) {
      return runtime_.machine().estimate_transfer_s(node(place), node(own), kYardstickBytes);
    });
  }

  std::vector<Place> places_;
  IdTable<Seat> seats_;
};

}  // namespace

SchedulerInfo lws_scheduler() {
  return {"lws",
          "work stealing, from the closest workers first",
          {},
          [](Runtime& runtime, const Options& /*options*/) -> std::unique_ptr<Scheduler> {
            return std::make_unique<LocalityStealing>(runtime);
          }};
}

}  // namespace dagcast
