// A layered graph: each task reads results of the layer above, chosen at random, and writes one of its own.

#include <cmath>

#include "core/graph/graph_builder.hpp"
#include "core/random.hpp"
#include "core/units.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

constexpr std::int64_t kMaxFanIn = 16;
// Work and sizes come in a few steps, so that many tasks share an operation.
constexpr std::uint32_t kScaleSteps = 9;

// From half to one and a half, 1 on average.
double draw_scale(RandomStream& random) { return 0.5 + random.below(kScaleSteps) / (kScaleSteps - 1.0); }

TaskGraph generate(const Options& options) {
  const auto layers = static_cast<std::uint32_t>(options.integer("layers", 1, INT32_MAX));
  const auto width = static_cast<std::uint32_t>(options.integer("width", 1, INT32_MAX));
  const auto fan_in = options.integer("fan_in", 1, kMaxFanIn);
  const auto mean_bytes = static_cast<double>(options.parse("size", parse_bytes));
  const double mean_flops = options.parse("work", parse_flops);
  if (mean_flops > 1e15) options.fail("work", "the limit is 1 PFLOP");
  check_task_count(element_count({layers, width}));

  RandomStream random(options.integer("seed", 0, INT32_MAX));
  GraphBuilder builder;
  const std::uint32_t data_stem = builder.stem("x");
  const std::uint32_t task_stem = builder.stem("task");
  const auto add_datum = [&](std::uint32_t layer, std::uint32_t index) {
    const auto bytes = static_cast<Bytes>(mean_bytes * draw_scale(random));
    return builder.add_datum(
        {.size_bytes = bytes, .label = {data_stem, {layer, index, kNoId}}, .temporary = layer > 0});
  };

  for (std::uint32_t index = 0; index < width; ++index) add_datum(0, index);
  std::vector<Access> accesses;
  for (std::uint32_t layer = 0; layer < layers; ++layer) {
    for (std::uint32_t index = 0; index < width; ++index) {
      accesses.clear();
      for (std::uint32_t left = 1 + random.below(fan_in); left > 0; --left) {
        accesses.push_back({layer * width + random.below(width), AccessMode::read});
      }
      accesses.push_back({add_datum(layer + 1, index), AccessMode::write});
      const double elements = mean_bytes * static_cast<double>(accesses.size()) / 4;
      const Shape shape{static_cast<std::uint64_t>(std::max(1.0, mean_flops * draw_scale(random))),
                        static_cast<std::uint64_t>(std::max(1.0, elements))};
      builder.add_task({builder.kernel("synthetic", shape, Precision::fp32), 0, {task_stem, {layer, index, kNoId}}},
                       accesses);
    }
  }
  builder.use_priorities(GraphBuilder::Priorities::critical_path);
  return std::move(builder).build();
}

}  // namespace

WorkloadInfo random_workload() {
  return {"random",
          "seeded random layered graph",
          {{"layers", "20", "layers of tasks"},
           {"width", "16", "tasks in each layer"},
           {"fan_in", "3", "the most results that a task reads"},
           {"size", "4MiB", "mean size of a result"},
           {"work", "1GFLOP", "mean work of a task"},
           {"seed", "1", "chooses the graph; --seed does not"}},
          generate};
}

}  // namespace dagcast
