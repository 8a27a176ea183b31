#include "sim/results/ledger.hpp"

#include "platforms/files/platform_file.hpp"
#include "support/fixtures.hpp"
#include "workloads/files/graph_file.hpp"

namespace dagcast::test {
namespace {

TEST(Ledger, WaitsEndWithTheFinalTask) {
  const Scenario scenario(parse_platform("format: 1\ndevices: {cpu: {kind: cpu, count: 2}}\n", "platform", {}),
                          parse_task_graph("format: 1\ntasks: [{time: {cpu: 3s}}]\n", "graph"));
  Ledger ledger(scenario, nullptr);
  ledger.account(1, WorkerActivity::starved, 1);
  ledger.record_execution(0, scenario.graph.task(0).operation, 0, 0, 3, {});
  ledger.account(1, WorkerActivity::waiting_for_memory, 4);
  ledger.account(1, WorkerActivity::starved, 6);
  const WorkerResult idle = ledger.result().workers.at(1);
  EXPECT_EQ(idle.starved_s, 1);
  EXPECT_EQ(idle.waiting_for_memory_s, 2);
  EXPECT_EQ(idle.overhead_s, 0);
}

}  // namespace
}  // namespace dagcast::test
