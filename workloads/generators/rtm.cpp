// Reverse time migration. A source wave is stepped forward through a cube, with a snapshot every few steps. A receiver
// wave is then stepped backward, and correlated with the snapshots in reverse order. The cube is cut into slabs.

#include "workloads/generators/stencil_grid.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

constexpr std::uint64_t kStencilRadius = 4;
constexpr std::uint64_t kFieldsOfWave = 3;  // two times, and the velocity

TaskGraph generate(const Options& options) {
  using enum AccessMode;
  const std::uint64_t side = options.integer("size", 1, 65536);
  const auto slabs = static_cast<std::uint32_t>(options.integer("slabs", 1, 65536));
  const auto steps = static_cast<std::uint32_t>(options.integer("steps", 1, INT32_MAX));
  const auto interval = static_cast<std::uint32_t>(options.integer("every", 1, INT32_MAX));
  if (side % slabs != 0 || side / slabs < kStencilRadius)
    options.fail("slabs", "it must divide the size into slabs at least 4 thick");
  check_task_count(4 * element_count({slabs, steps}));
  const std::uint64_t cells = side * side * (side / slabs);
  const Bytes field_bytes = tensor_bytes(element_count({cells}), Precision::fp32);
  const StencilGrid::Layout layout{slabs, 1, kFieldsOfWave * field_bytes,
                                   tensor_bytes(element_count({kStencilRadius, side, side}), Precision::fp32)};

  GraphBuilder builder;
  const auto kernel = [&](const char* name) { return builder.kernel(name, {cells}, Precision::fp32); };
  const auto add_field = [&](const char* name, std::uint32_t step, std::uint32_t slab, bool is_temporary) {
    const DataId data =
        builder.add_datum({field_bytes, {builder.stem(name), {step, slab, kNoId}}, kNoId, is_temporary});
    builder.annotations().homes[data] = {Home::Kind::tile, slab};
    return data;
  };
  StencilGrid source(builder, "source", layout, kernel("wave"));
  StencilGrid receiver(builder, "receiver", layout, kernel("wave"));
  std::vector<DataId> image;
  for (std::uint32_t slab = 0; slab < slabs; ++slab) image.push_back(add_field("image", kNoId, slab, false));

  std::vector<DataId> snapshots;
  TaskId last_forward = 0;
  for (std::uint32_t step = 0; step < steps; ++step) {
    source.add_step();
    last_forward = builder.next_task() - slabs;
    for (std::uint32_t slab = 0; step % interval == 0 && slab < slabs; ++slab) {
      snapshots.push_back(add_field("snapshot", step, slab, true));
      builder.add_task({kernel("copy"), 0, {builder.stem("store"), {step, slab, kNoId}}},
                       {{source.tile(slab), read}, {snapshots.back(), write}});
      builder.wont_use(snapshots.back());
    }
  }
  for (std::uint32_t slab = 0; slab < slabs; ++slab)
    builder.add_dependency(last_forward + slab, builder.next_task() + slab);
  for (std::uint32_t step = steps; step-- > 0;) {
    receiver.add_step();
    for (std::uint32_t slab = 0; step % interval == 0 && slab < slabs; ++slab) {
      builder.add_task(
          {kernel("correlate"), 0, {builder.stem("correlate"), {step, slab, kNoId}}},
          {{receiver.tile(slab), read}, {snapshots[step / interval * slabs + slab], read}, {image[slab], update}});
    }
  }
  return std::move(builder).build();
}

}  // namespace

WorkloadInfo rtm_workload() {
  return {"rtm",
          "reverse time migration: a 3-D stencil that stores snapshots and reads them back in reverse",
          {{"size", "256", "cells along each side of the cube"},
           {"slabs", "8", "slices of the cube"},
           {"steps", "200", "time steps each way"},
           {"every", "10", "steps between snapshots"}},
          generate};
}

}  // namespace dagcast
