#include "sim/results/reload_counts.hpp"

#include <algorithm>

namespace dagcast {
namespace {

constexpr std::size_t kMostKinds = 8;
constexpr std::size_t kLongestKind = 24;
constexpr const char* kOtherKind = "other data";

// The tiles "A[3]" and "A_4" are of one kind.
std::string kind_of(const TaskGraph& graph, DataId data) {
  if (const TensorKind kind = graph.datum(data).kind; kind != TensorKind::other)
    return std::string(kTensorKindNames.at(static_cast<std::size_t>(kind)));
  std::string stem = graph.data_name(data);
  stem.resize(std::min(stem.size(), stem.find_first_of("0123456789[(")));
  stem.resize(stem.find_last_not_of(" _-.,/") + 1);
  return stem.empty() || stem.size() > kLongestKind ? kOtherKind : stem;
}

}  // namespace

void ReloadCounts::add_to(std::vector<Reloads>& kinds, const TaskGraph& graph) const {
  for (DataId data = 0; data < graph.data_count() && !totals_.empty(); ++data) {
    if (totals_[data].count == 0) continue;
    auto entry = std::ranges::find(kinds, kind_of(graph, data), &Reloads::kind);
    if (entry == kinds.end()) {
      const std::string kind = kinds.size() < kMostKinds ? kind_of(graph, data) : kOtherKind;
      entry = std::ranges::find(kinds, kind, &Reloads::kind);
      if (entry == kinds.end()) entry = kinds.insert(entry, {kind});
    }
    ++entry->data;
    entry->count += totals_[data].count;
    entry->bytes += totals_[data].bytes;
  }
  std::ranges::stable_sort(kinds, std::greater<>(), &Reloads::bytes);
}

}  // namespace dagcast
