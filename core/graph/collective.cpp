#include "core/graph/collective.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

namespace dagcast {
namespace {

using enum Collective::Kind;

// From the first kind after `none`.
constexpr std::array<std::string_view, 10> kNames{"all_reduce", "all_gather", "reduce_scatter", "all_to_all",
                                                  "broadcast",  "send",       "receive",        "upload",
                                                  "download",   "host_update"};

}  // namespace

std::string_view collective_name(Collective::Kind kind) { return kNames.at(static_cast<std::size_t>(kind) - 1); }

Collective::Kind parse_collective(std::string_view text) {
  const auto* const name = std::ranges::find(kNames, lower_case(text));
  if (name == kNames.end()) throw InputError(unknown_name("collective", text, {kNames.begin(), kNames.end()}));
  return static_cast<Collective::Kind>(name - kNames.begin() + 1);
}

bool parse_is_tree(std::string_view text) {
  if (text != "ring" && text != "tree") throw InputError(unknown_name("algorithm", text, {"ring", "tree"}));
  return text == "tree";
}

// The rings are those of nccl-tests' PERFORMANCE.md. The tree is NCCL's pair of binary trees, in each of which half the
// buffer goes up and down again.
double sent_share(const Collective& call, double ranks) {
  if (call.uses_tree) return ranks > 2 ? 2 : 1;
  if (call.kind >= broadcast) return 1;
  return (call.kind == all_reduce ? 2 : 1) * (ranks - 1) / ranks;
}

double step_count(const Collective& call, double ranks) {
  if (call.uses_tree) return 2 * std::ceil(std::log2(ranks));
  return (call.kind == all_reduce ? 2 : 1) * (ranks - 1);
}

}  // namespace dagcast
