#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "core/ids.hpp"

namespace dagcast {

inline constexpr std::uint32_t kMostRanks = 16384;

/// Ranks that communicate together, in the order of their ring. A send has its source and its target.
using RankGroup = std::vector<std::uint32_t>;

/// What one rank's communication task asks of the links, beside its device's kernels. The ranks of a group make the
/// same calls in the same order, as NCCL requires; a send is answered by a receive.
struct Collective {
  enum class Kind : std::uint8_t {
    none,
    all_reduce,
    all_gather,
    reduce_scatter,
    all_to_all,
    broadcast,
    send,
    receive,
    // These three have the rank alone as their group.
    upload,       // from host RAM
    download,     // to host RAM
    host_update,  // the host's cores pass over this many bytes
  };

  Kind kind = Kind::none;
  bool uses_tree = false;   // in place of a ring
  std::uint32_t group = 0;  // among Annotations::rank_groups
  Bytes size_bytes = 0;     // of the whole buffer, as nccl-tests counts it
  std::uint32_t tag = 0;    // only calls with the same tag are matched
  /// Shared by the calls that belong together. GraphBuilder numbers them.
  std::uint32_t instance = kNoId;

  explicit operator bool() const { return kind != Kind::none; }
  bool is_message() const { return kind == Kind::send || kind == Kind::receive; }
  bool is_with_host() const { return kind >= Kind::upload; }
};

std::string_view collective_name(Collective::Kind kind);
Collective::Kind parse_collective(std::string_view text);
/// Whether the algorithm is "tree" and not "ring".
bool parse_is_tree(std::string_view text);

/// The share of the buffer that each of so many ranks sends.
double sent_share(const Collective& call, double ranks);
/// How many times in turn data pass from one rank to another.
double step_count(const Collective& call, double ranks);

}  // namespace dagcast
