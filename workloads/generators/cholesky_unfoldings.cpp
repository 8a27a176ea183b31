#include "workloads/generators/cholesky_unfoldings.hpp"

#include <map>

namespace dagcast {
namespace {

class Drafter {
 public:
  using Part = std::array<std::uint32_t, 3>;  // argument, row and column

  Drafter(GraphBuilder& builder, std::uint64_t side, Precision precision)
      : builder_(builder), side_(side), precision_(precision) {}

  /// The last part is updated, and the others are read.
  void call(std::string_view kernel, std::size_t dimensions, std::initializer_list<Part> parts) {
    Unfolding::Subtask subtask{builder_.kernel(kernel, Shape(dimensions, side_), precision_)};
    for (const Part& part : parts) {
      const auto [entry, is_new] = ids_.try_emplace(part, ids_.size());
      if (is_new) unfolding_.parts.push_back({part[0], tensor_bytes(element_count({side_, side_}), precision_)});
      subtask.accesses.push_back({entry->second, AccessMode::read});
    }
    subtask.accesses.back().mode = AccessMode::update;
    unfolding_.subtasks.push_back(std::move(subtask));
  }

  std::uint32_t finish() {
    ids_.clear();
    return builder_.add_unfolding(std::exchange(unfolding_, {}));
  }

 private:
  GraphBuilder& builder_;
  std::uint64_t side_;
  Precision precision_;
  Unfolding unfolding_;
  std::map<Part, DataId> ids_;
};

// Takes column `k` of the first argument, times its transpose, from the lower triangle of `target` from row `first` on.
void update_triangle(Drafter& draft, std::uint32_t split, std::uint32_t k, std::uint32_t first, std::uint32_t target) {
  for (std::uint32_t j = first; j < split; ++j) {
    draft.call("syrk", 2, {{0, j, k}, {target, j, j}});
    for (std::uint32_t i = j + 1; i < split; ++i) draft.call("gemm", 3, {{0, i, k}, {0, j, k}, {target, i, j}});
  }
}

}  // namespace

CholeskyUnfoldings add_cholesky_unfoldings(GraphBuilder& builder, std::uint32_t split, std::uint64_t side,
                                           Precision precision) {
  Drafter draft(builder, side, precision);
  CholeskyUnfoldings unfoldings;
  for (std::uint32_t k = 0; k < split; ++k) {
    draft.call("potrf", 1, {{0, k, k}});
    for (std::uint32_t i = k + 1; i < split; ++i) draft.call("trsm", 2, {{0, k, k}, {0, i, k}});
    update_triangle(draft, split, k, k + 1, 0);
  }
  unfoldings.potrf = draft.finish();
  for (std::uint32_t k = 0; k < split; ++k) {
    for (std::uint32_t i = 0; i < split; ++i) {
      draft.call("trsm", 2, {{0, k, k}, {1, i, k}});
      for (std::uint32_t j = k + 1; j < split; ++j) draft.call("gemm", 3, {{1, i, k}, {0, j, k}, {1, i, j}});
    }
  }
  unfoldings.trsm = draft.finish();
  for (std::uint32_t k = 0; k < split; ++k) update_triangle(draft, split, k, 0, 1);
  unfoldings.syrk = draft.finish();
  for (std::uint32_t k = 0; k < split; ++k) {
    for (std::uint32_t cell = 0; cell < split * split; ++cell)
      draft.call("gemm", 3, {{0, cell / split, k}, {1, cell % split, k}, {2, cell / split, cell % split}});
  }
  unfoldings.gemm = draft.finish();
  return unfoldings;
}

}  // namespace dagcast
