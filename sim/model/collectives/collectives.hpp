#pragma once

#include <functional>
#include <map>
#include <vector>

#include "platforms/collective_routes.hpp"
#include "sim/model/collectives/stragglers.hpp"
#include "sim/model/transfers/memory_links.hpp"
#include "sim/model/transfers/node_messages.hpp"

namespace dagcast {

/// Carries out the collectives of a whole machine or cluster. One begins when all its ranks have called it and the one
/// before it in its group has ended. It waits out its latency, then runs all its flows at once, and ends with the last.
class Collectives {
 public:
  /// What a node does for its own calls.
  class Caller {
   public:
    virtual ~Caller() = default;
    virtual void collective_began(TaskId task) = 0;
    /// As an event of the node's clock.
    virtual void collective_ended(TaskId task) = 0;
  };

  /// `network` is null on a single machine.
  Collectives(const Scenario& whole, const Noise& noise, Flows& flows, const NodeMessages* network, Ledger& ledger);

  void connect(const Scenario& node, Clock& clock, const MemoryLinks& links, Caller& caller);
  /// The node's task has its data in place.
  void call(const Scenario& node, TaskId task);
  /// See Stragglers::note_work.
  void note_work(const Scenario& node, TaskId task, double deviation_s, double variance_s2, double end_s) {
    stragglers_.note_work(notes_.bindings[node.whole_task(task)].index, deviation_s, variance_s2, end_s);
  }
  /// See Stragglers::join.
  double join_ranks() { return stragglers_.join(); }
  bool has_stragglers() const { return stragglers_.is_active(); }
  /// A line on a collective that some ranks have called and others not; empty if there is none.
  std::string describe_stall() const;

 private:
  struct Port {
    Clock* clock = nullptr;
    const MemoryLinks* links = nullptr;
    Caller* caller = nullptr;
    Flows::Endpoint cores = kNoId;  // and the next one, between which host updates flow

    void end(TaskId task) const { caller->collective_ended(task); }
  };
  struct Call {
    ClusterNodeId node;
    TaskId task;
    TaskId whole_task;
  };
  struct Instance {
    std::uint32_t missing = 0;  // calls, and the end of the instance before it; later its flows
    std::uint32_t next = kNoId;
    double start_s = 0;
    std::vector<Call> calls;
    std::vector<double> like_starts_s;
    const CollectiveRoutes* routes = nullptr;
  };

  const Collective& collective_of(const Instance& instance) const {
    return notes_.collectives[instance.calls.front().whole_task];
  }
  Clock& clock_of(const Instance& instance) const { return *ports_[instance.calls.front().node].clock; }
  void count_down(std::uint32_t id);
  void begin(std::uint32_t id);
  void start_flows(std::uint32_t id);
  void end_flow(std::uint32_t id);
  void record(const Instance& instance, double end_s);

  const Scenario& whole_;
  const Annotations& notes_;
  Flows& flows_;
  const NodeMessages* network_;
  Ledger& ledger_;
  Stragglers stragglers_;
  std::vector<Machine::Seat> seats_;
  IdTable<Port> ports_;
  IdTable<Instance> instances_;
  std::map<std::tuple<std::uint32_t, Collective::Kind, bool>, CollectiveRoutes> routes_;
  bool has_host_updates_ = false;
};

}  // namespace dagcast
