// The helper program that measures this machine's CPU, one job for each start. A new process gets other pages of
// memory, which changes a kernel's time, so several short jobs give a truer mean than one long one.

#include "calibrate/meter/meters.hpp"
#include "calibrate/meter_client.hpp"
#include "core/units.hpp"
#include "sim/engines/starpu/bridge/guard.hpp"

namespace dagcast::meter {
namespace {

std::string run_job(const std::string& request) {
  const auto [job, argument] = split_first_word(request);
  if (job == "topology") return measure_topology();
  if (job == "bandwidth") return measure_bandwidth();
  if (job == "peaks") return measure_peaks();
  if (job == "overheads") return measure_overheads();
  if (job == "power") return measure_cpu_power(argument);
  const auto [budget_s, workload] = split_first_word(argument);
  return measure_kernels(workload, parse_number(budget_s));
}

}  // namespace

Scenario on_cores(std::size_t workers, TaskGraph graph) {
  const DeviceGroup cores{.name = "cpu",
                          .count = static_cast<std::uint32_t>(workers),
                          .peak_flops_per_s = {{Precision::fp32, 5e10}},
                          .worker_bandwidth_bytes_per_s = 1e10};
  return {Platform{.groups = {cores}}, std::move(graph)};
}

}  // namespace dagcast::meter

int main(int argc, char** argv) {
  using namespace dagcast;
  return serve_parent(argc, argv, [](const std::string& request) {
    std::string reply(kMeterReplyMark);
    starpu::guard([&] { reply += meter::run_job(request); });
    return reply;
  });
}
