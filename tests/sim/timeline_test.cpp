// Our timers and flows, against the same done by SimGrid's own timers, activities and main loop.

#include <simgrid/kernel/Timer.hpp>
#include <simgrid/s4u.hpp>

#include "core/random.hpp"
#include "sim/engines/simgrid/simgrid_flows.hpp"
#include "sim/hosting/child.hpp"
#include "sim/json.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

namespace s4u = simgrid::s4u;

// Few distinct dates, so that most pops are among equals.
TEST(Timers, ComeInTheOrderOfSimgridsOwnHeap) {
  using Entry = std::pair<double, std::uint32_t>;
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    RandomStream random(seed);
    Timers ours;
    boost::heap::fibonacci_heap<Entry, boost::heap::compare<simgrid::xbt::HeapComparator<Entry>>> theirs;
    double now_s = 0;
    for (std::uint32_t step = 0; step < 3000 || !theirs.empty(); ++step) {
      if (step < 3000 && (theirs.empty() || random.below(100) < 45 + seed % 20)) {
        const double date_s = now_s + static_cast<double>(random.below(1 + seed));
        ours.push({.date_s = date_s, .argument = step});
        theirs.emplace(date_s, step);
        continue;
      }
      now_s = theirs.top().first;
      ASSERT_EQ(ours.next_date_s(), now_s);
      ASSERT_EQ(ours.pop().argument, theirs.top().second) << "seed " << seed << ", step " << step;
      theirs.pop();
    }
    EXPECT_TRUE(std::isinf(ours.next_date_s()));
  }
}

/// Each of several sources has a route of some of the wires to one target.
struct Traffic {
  struct Event {
    double date_s;
    std::uint32_t source;
    Bytes bytes;  // 0 to halve the first wire of the source's route instead
  };
  std::vector<double> bytes_per_s;
  std::vector<std::vector<std::uint32_t>> routes;
  std::vector<Event> events;

  explicit Traffic(RandomStream random) {
    while (bytes_per_s.size() < 6) bytes_per_s.push_back(1e9 * static_cast<double>(1 + random.below(4)));
    for (std::uint32_t source = 0; source < 5; ++source) {
      routes.push_back({source});
      for (std::uint32_t wire = source + 1; wire < bytes_per_s.size(); ++wire) {
        if (random.below(3) == 0) routes.back().push_back(wire);
      }
    }
    while (events.size() < 200) {
      events.push_back({0.01 * static_cast<double>(random.below(300)), static_cast<std::uint32_t>(random.below(5)),
                        10'000'000 * random.below(12)});
    }
  }
};

class OurRun {
 public:
  explicit OurRun(Traffic traffic) : traffic_(std::move(traffic)), ends_s_(traffic_.events.size()) {}

  std::string run() {
    flows_->open_zone();
    for (const double bytes_per_s : traffic_.bytes_per_s) flows_->add_wire(bytes_per_s);
    flows_->add_endpoint();
    for (const auto& route : traffic_.routes) flows_->add_route(flows_->add_endpoint(), 0, route);
    flows_->seal();
    for (std::uint32_t index = 0; index < ends_s_.size(); ++index)
      clock_.call_at<&OurRun::begin>(traffic_.events[index].date_s, this, index);
    timeline_.run();
    return dump(Json(ends_s_));
  }

 private:
  void begin(std::uint32_t index) {
    const auto [date_s, source, bytes] = traffic_.events[index];
    if (bytes == 0) return flows_->set_bandwidth(source, traffic_.bytes_per_s[source] /= 2);
    flows_->start_flow(source + 1, 0, bytes, clock_, [this, index] { ends_s_[index] = clock_.now_s(); });
  }

  Traffic traffic_;
  std::vector<double> ends_s_;
  SimgridTimeline timeline_;
  std::unique_ptr<Flows> flows_ = make_simgrid_flows(timeline_);
  Clock clock_{timeline_, [] {}};
};

std::string run_with_s4u(const Traffic& traffic) {
  std::array<std::string, 3> words{"flows", "--cfg=network/model:CM02", "--cfg=network/crosstraffic:0"};
  std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
  int count = words.size();
  const s4u::Engine engine(&count, arguments.data());
  s4u::NetZone* zone = s4u::create_full_zone("zone");
  std::vector<s4u::Link*> links;
  for (const double bytes_per_s : traffic.bytes_per_s)
    links.push_back(zone->create_link(std::to_string(links.size()), bytes_per_s)->seal());
  s4u::Host* target = zone->create_host("target", 1)->seal();
  std::vector<s4u::Host*> sources;
  for (const auto& route : traffic.routes) {
    sources.push_back(zone->create_host(std::to_string(sources.size()), 1)->seal());
    std::vector<s4u::LinkInRoute> hops;
    for (const std::uint32_t wire : route) hops.emplace_back(links[wire]);
    zone->add_route(sources.back()->get_netpoint(), target->get_netpoint(), nullptr, nullptr, hops, false);
  }
  zone->seal();
  std::vector<s4u::CommPtr> transfers(traffic.events.size());
  for (std::size_t index = 0; index < transfers.size(); ++index) {
    simgrid::kernel::timer::Timer::set(traffic.events[index].date_s, [&, index] {
      const auto [date_s, source, bytes] = traffic.events[index];
      if (bytes == 0) {
        links[source]->set_bandwidth(links[source]->get_bandwidth() / 2);
      } else {
        transfers[index] = s4u::Comm::sendto_async(sources[source], target, bytes);
      }
    });
  }
  engine.run();
  std::vector<double> ends_s;
  for (const s4u::CommPtr& transfer : transfers) ends_s.push_back(transfer ? transfer->get_finish_time() : 0);
  return dump(Json(ends_s));
}

TEST(Flows, EndWhenSimgridsOwnCommunicationsDo) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const Traffic traffic{RandomStream(seed)};
    const Json ours = Json::parse(Child::fork([&] { return OurRun(traffic).run(); }).reply());
    const Json theirs = Json::parse(Child::fork([&] { return run_with_s4u(traffic); }).reply());
    ASSERT_EQ(ours.size(), traffic.events.size());
    for (std::size_t index = 0; index < ours.size(); ++index) {
      EXPECT_EQ(theirs[index] > traffic.events[index].date_s, traffic.events[index].bytes > 0);
      EXPECT_NEAR(ours[index].get<double>(), theirs[index].get<double>(), 1e-9)
          << "seed " << seed << ", flow " << index;
    }
  }
}

}  // namespace
}  // namespace dagcast::test
