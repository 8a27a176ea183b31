#include "schedulers/planning/fair_packing.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

namespace dagcast {
namespace {

// Looking at every package that uses a datum would be quadratic in the tasks that share one.
constexpr std::size_t kMostPartnersOfDatum = 256;

class Packer {
 public:
  Packer(const RuntimeView& runtime, std::span<const TaskId> tasks, Bytes memory_bytes)
      : runtime_(runtime), memory_bytes_(memory_bytes), summaries_(tasks.size()) {
    for (const TaskId task : tasks) {
      const auto id = static_cast<std::uint32_t>(packages_.size());
      Package& package = packages_.emplace_back(Package{{task}});
      for (const Access access : runtime.accesses(task)) add_datum(id, access.data);
      by_size_[package.tasks.size()].push_back(id);
    }
  }

  Packing pack() {
    merge_rounds(memory_bytes_);
    for (std::uint32_t id = 0; id < packages_.size(); ++id) {
      if (!packages_[id].tasks.empty()) by_size_[packages_[id].tasks.size()].push_back(id);
    }
    merge_rounds(kUnlimitedBytes);
    std::vector<TaskId> order;
    for (const Package& package : packages_) order.insert(order.end(), package.tasks.begin(), package.tasks.end());
    return {order, steps_};
  }

 private:
  struct Package {
    std::vector<TaskId> tasks;  // none once it is merged into another
    std::unordered_set<DataId> data = {};
  };
  /// Apart from the package, so that the search for a partner reads few bytes.
  struct Summary {
    Bytes bytes = 0;
    Bytes shared_bytes = 0;  // with the package that looks for a partner
    std::uint32_t tasks = 1;
    std::uint32_t merged_in_round = 0;
  };

  void add_datum(std::uint32_t id, DataId data) {
    if (!packages_[id].data.insert(data).second) return;
    summaries_[id].bytes += runtime_.size_bytes(data);
    users_[data].push_back(id);
  }

  void merge_rounds(Bytes limit_bytes) {
    while (!by_size_.empty()) {
      const auto smallest = by_size_.extract(by_size_.begin());
      ++round_;
      for (const std::uint32_t id : smallest.mapped()) {
        if (packages_[id].tasks.size() != smallest.key()) continue;
        steps_ += static_cast<double>((packages_.size() - merges_) * packages_[id].data.size());
        const std::uint32_t partner = best_partner(id, limit_bytes);
        if (partner != kNoId) merge(std::min(id, partner), std::max(id, partner));
      }
    }
  }

  // One that has merged in this round is the last resort, or an odd package out would stay small for ever.
  std::uint32_t best_partner(std::uint32_t id, Bytes limit_bytes) {
    for (const DataId data : packages_[id].data) {
      const Bytes bytes = runtime_.size_bytes(data);
      std::vector<std::uint32_t>& users = users_[data];
      for (std::size_t index = 0; index < std::min(users.size(), kMostPartnersOfDatum);) {
        Summary& user = summaries_[users[index]];
        if (user.tasks == 0) {
          users[index] = users.back();
          users.pop_back();
          continue;
        }
        if (user.shared_bytes == 0 && bytes > 0) sharers_.push_back(users[index]);
        user.shared_bytes += bytes;
        ++index;
      }
    }
    std::tuple best{true, kUnlimitedBytes, std::uint32_t{0}, kNoId};
    for (const std::uint32_t other : sharers_) {
      Summary& sharer = summaries_[other];
      const Bytes bytes = std::exchange(sharer.shared_bytes, 0);
      const std::tuple rank{sharer.merged_in_round == round_, ~bytes, sharer.tasks, other};
      if (rank < best && other != id && summaries_[id].bytes + sharer.bytes - bytes <= limit_bytes) best = rank;
    }
    sharers_.clear();
    return std::get<3>(best);
  }

  // The data of as many tasks from one end as fit in memory, but of no more than half.
  template <class Iterator>
  std::unordered_set<DataId> end_data(Iterator first, const Iterator& last) const {
    std::unordered_set<DataId> data;
    Bytes bytes = 0;
    for (const Iterator middle = first + (last - first + 1) / 2; first != middle && bytes < memory_bytes_; ++first) {
      for (const Access access : runtime_.accesses(*first))
        bytes += data.insert(access.data).second ? runtime_.size_bytes(access.data) : 0;
    }
    return data;
  }

  void turn_to_meet(std::vector<TaskId>& left, std::vector<TaskId>& right) const {
    const std::array lefts{end_data(left.rbegin(), left.rend()), end_data(left.begin(), left.end())};
    const std::array rights{end_data(right.begin(), right.end()), end_data(right.rbegin(), right.rend())};
    std::array<Bytes, 4> shared_bytes{};
    for (std::size_t turn = 0; turn < shared_bytes.size(); ++turn) {
      for (const DataId data : lefts.at(turn / 2))
        shared_bytes.at(turn) += rights.at(turn % 2).contains(data) ? runtime_.size_bytes(data) : 0;
    }
    const auto best = std::ranges::max_element(shared_bytes) - shared_bytes.begin();
    if (best / 2 == 1) std::reverse(left.begin(), left.end());
    if (best % 2 == 1) std::reverse(right.begin(), right.end());
  }

  void merge(std::uint32_t kept, std::uint32_t gone) {
    Package other = std::exchange(packages_[gone], {});
    Package& package = packages_[kept];
    // Turning is worth its time only between packages of like sizes.
    if (std::max(package.tasks.size(), other.tasks.size()) <= 8 * std::min(package.tasks.size(), other.tasks.size()))
      turn_to_meet(package.tasks, other.tasks);
    package.tasks.insert(package.tasks.end(), other.tasks.begin(), other.tasks.end());
    for (const DataId data : other.data) add_datum(kept, data);
    summaries_[kept].tasks += std::exchange(summaries_[gone].tasks, 0);
    summaries_[kept].merged_in_round = round_;
    ++merges_;
    by_size_[package.tasks.size()].push_back(kept);
  }

  const RuntimeView& runtime_;
  Bytes memory_bytes_;
  std::vector<Summary> summaries_;
  std::vector<Package> packages_;
  std::vector<std::uint32_t> sharers_;
  std::map<std::size_t, std::vector<std::uint32_t>> by_size_;     // with some that have grown or gone since
  std::unordered_map<DataId, std::vector<std::uint32_t>> users_;  // with some that have gone
  std::uint32_t round_ = 0;
  std::size_t merges_ = 0;
  double steps_ = 0;
};

}  // namespace

Packing pack_fairly(const RuntimeView& runtime, std::span<const TaskId> tasks, Bytes memory_bytes) {
  return Packer(runtime, tasks, memory_bytes).pack();
}

}  // namespace dagcast
