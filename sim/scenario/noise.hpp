#pragma once

#include <optional>
#include <string_view>

#include "core/random.hpp"
#include "platforms/cost_model.hpp"

namespace dagcast {

/// Draws task durations with the cost's mean, from its measured deciles or else from a log-normal law. A draw depends
/// only on the seed, the task and the group, so every scheduler meets the same luck.
class Noise {
 public:
  /// `setting` is "none", "measured" or a relative standard deviation such as "2%".
  Noise(std::string_view setting, std::uint64_t seed);

  /// For the `index`th task that a run adds for a vertex of the graph. A task of the graph has its own id as its key.
  static std::uint64_t key_within(VertexId vertex, std::uint32_t index) {
    return std::uint64_t{index + 1} << 32 | vertex;
  }

  bool is_off() const { return fixed_stddev_ == 0; }
  double duration_s(const Cost& cost, std::uint64_t task_key, GroupId group) const;

 private:
  std::optional<double> fixed_stddev_;
  RandomStream random_;
};

}  // namespace dagcast
