#pragma once

#include "importers/load.hpp"
#include "sim/engines/native/helper/runner.hpp"
#include "sim/engines/native/helper/topology.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {

inline std::string two_cores() {
  return fmt::format("devices: {{cpu: {{kind: cpu, count: {}, peak: 50GFLOP/s}}}}",
                     std::min<std::size_t>(2, native::this_machine().cores.size()));
}

/// A workload with random values, ready to run.
struct RealRun {
  explicit RealRun(const std::string& workload)
      : scenario(platform_of(two_cores()), load_workload(workload)), runner(scenario), values(runner.computation()) {
    values.fill(1);
  }

  template <class Real>
  std::vector<double> copy_of(DataId data) const {
    return {values.values<Real>(data).begin(), values.values<Real>(data).end()};
  }

  Scenario scenario;
  native::Runner runner;
  Computation& values;
};

}  // namespace dagcast::test
