#include "platforms/collective_curve.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>

#include "core/io/field.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "platforms/files/figure_text.hpp"

namespace dagcast {
namespace {

// A switch that adds, as NVSwitch does, takes a collective past the bandwidth of a ring.
double parse_efficiency(std::string_view text) {
  constexpr double kLargest = 100;
  const double share = parse_percentage(text);
  if (share < 1e-6 || share > kLargest)
    reject("give a share above 0% and at most {:.0f}%, not {}", 100 * kLargest, quote(text));
  return share;
}

}  // namespace

const CollectiveCurve* nearest_curve(std::span<const CollectiveCurve> curves, Collective::Kind kind, std::size_t ranks,
                                     bool spans_nodes) {
  // An all-reduce may add in the switch, so it is the last to stand in for another kind.
  const auto distance = [&](const CollectiveCurve& curve) {
    return std::tuple((curve.nodes > 1) != spans_nodes, curve.kind != kind, curve.kind == Collective::Kind::all_reduce,
                      std::abs(std::log(curve.ranks / static_cast<double>(ranks))));
  };
  const auto nearest = std::ranges::min_element(curves, {}, distance);
  return nearest == curves.end() || (nearest->nodes > 1) != spans_nodes ? nullptr : &*nearest;
}

std::vector<CollectiveCurve> read_collective_curves(const Field& list) {
  std::vector<CollectiveCurve> curves;
  for (const Field& row : list.items()) {
    row.allow_keys({"kind", "ranks", "nodes", "latency", "efficiency", "ramp"});
    CollectiveCurve curve{row.require("kind").parse(parse_collective),
                          static_cast<std::uint32_t>(row.require("ranks").integer(2, INT32_MAX))};
    if (curve.kind > Collective::Kind::send)
      row.require("kind").fail("only the collectives between ranks, and send, have a curve");
    if (const auto nodes = row.find("nodes")) curve.nodes = nodes->integer(1, curve.ranks);
    row.read("latency", curve.latency_s, parse_seconds);
    row.read("efficiency", curve.efficiency, parse_efficiency);
    row.read("ramp", curve.ramp_bytes, parse_bytes);
    const auto is_same = [&](const CollectiveCurve& other) {
      return std::tie(other.kind, other.ranks, other.nodes) == std::tie(curve.kind, curve.ranks, curve.nodes);
    };
    if (std::ranges::any_of(curves, is_same)) row.fail("an earlier row has the same kind, ranks and nodes");
    curves.push_back(curve);
  }
  return curves;
}

void write_collective_curves(std::ostream& out, std::span<const CollectiveCurve> curves) {
  if (!curves.empty()) out << "    collectives:\n";
  for (const CollectiveCurve& curve : curves) {
    out << fmt::format("      - {{kind: {}, ranks: {}{}, latency: {}, efficiency: {}, ramp: {}B}}\n",
                       collective_name(curve.kind), curve.ranks,
                       curve.nodes > 1 ? fmt::format(", nodes: {}", curve.nodes) : "", time_text(curve.latency_s),
                       percentage_text(curve.efficiency), curve.ramp_bytes);
  }
}

}  // namespace dagcast
