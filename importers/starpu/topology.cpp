#include "importers/starpu/topology.hpp"

#include <algorithm>
#include <set>

#include "core/units.hpp"
#include "importers/starpu/line_reader.hpp"
#include "importers/xml_file.hpp"
#include "platforms/files/redundant_buses.hpp"

namespace dagcast::starpu {
namespace {

constexpr Bytes kMebibyte = Bytes{1} << 20;

using Cells = std::vector<std::vector<std::string>>;

Cells read_matrix(const std::string& path) {
  Cells rows;
  if (!path_exists(path)) return rows;
  LineReader lines(path);
  for (auto row = lines.next(); !row.empty(); row = lines.next()) rows.push_back(row);
  return rows;
}

// A natively written matrix starts with one row per NUMA node, which the configuration file counts.
std::size_t count_numa_rows(const std::string& config_path) {
  if (!path_exists(config_path)) return 1;
  for (const std::string& line : split(read_file(config_path), '\n')) {
    if (line.find("# Number of NUMA nodes") == std::string::npos) continue;
    return with_place([&] { return std::string(config_path); },
                      [&] { return parse_integer(line.substr(0, line.find('#')), 1, 1024); });
  }
  return 1;
}

class TopologyReader {
 public:
  TopologyReader(const std::string& stem, Platform& platform, Imported& report)
      : stem_(stem), path_(find_platform_xml(stem)), file_(path_), platform_(platform), report_(report) {}

  void read() {
    const pugi::xml_node root = file_.root("platform");
    const pugi::xml_node zone = root.child("AS").empty() ? root.child("zone") : root.child("AS");
    if (zone.empty()) reject("{}: this is XML, but not a SimGrid platform with a zone", path_);
    // Version 3 of the format wrote bandwidths and latencies without units.
    units_are_implied_ = root.attribute("version").as_double() < 4;
    read_hosts(zone);
    for (const pugi::xml_node link : zone.children("link")) links_[link.attribute("id").value()] = link;
    for (const pugi::xml_node route : zone.children("route")) read_route(route);
    refine_from_bus_files();
    free_nvlinks();
    const std::size_t all_buses = platform_.buses.size();
    drop_redundant_buses(platform_);
    report_.found.push_back(fmt::format("{} links over {} shared buses ({} more can never be the bottleneck)",
                                        platform_.links.size(), platform_.buses.size(),
                                        all_buses - platform_.buses.size()));
  }

 private:
  static pugi::xml_node property(pugi::xml_node host, const char* id) {
    return host.find_child_by_attribute("prop", "id", id);
  }

  void read_hosts(pugi::xml_node zone) {
    std::uint32_t cores = 0;
    std::set<Bytes> sizes;
    std::set<std::string> models;
    memories_["RAM"] = {std::string(kHostName), 0, false};
    for (const pugi::xml_node host : zone.children("host")) {
      const std::string id = host.attribute("id").value();
      if (id.starts_with("CPU")) ++cores;
      if (!id.starts_with("CUDA")) continue;
      const pugi::xml_node size = property(host, "memsize");
      if (size.empty()) reject("{}: host {} has no memsize property", file_.place(host.offset_debug()), id);
      sizes.insert(file_.parse(size, "value", parse_bytes, "B"));
      if (const auto model = property(host, "model")) models.insert(model.attribute("value").value());
      const std::size_t index = memories_.size() - 1;
      memories_[id] = {fmt::format("gpu{}", index), index + 1,
                       property(host, "memcpy_peer").attribute("value").as_int() != 0};
    }
    const auto gpus = static_cast<std::uint32_t>(memories_.size() - 1);
    if (cores + gpus == 0) reject("{}: there is no CPU or CUDA host, so StarPU did not write this platform", path_);
    report_.found.push_back(fmt::format("{} cores and {} CUDA devices{}", cores, gpus,
                                        models.empty() ? "" : " (" + join({models.begin(), models.end()}) + ")"));
    platform_.groups.push_back({.name = "cpu", .kind = DeviceKind::cpu, .count = cores - std::min(cores, gpus)});
    if (gpus == 0) return;
    const Bytes usable = *sizes.begin() / kMebibyte * 9 / 10 * kMebibyte;
    platform_.groups.push_back({.name = "gpu", .kind = DeviceKind::gpu, .count = gpus, .memory_bytes = usable});
    report_.assumed.push_back(
        fmt::format("as in StarPU, each GPU takes a core, which leaves {} CPU workers, and 90% "
                    "of its memory is usable ({})",
                    platform_.groups[0].count, format_bytes(usable)));
    if (sizes.size() > 1 || models.size() > 1) {
      platform_.warnings.emplace_back("the GPUs are not all alike, but form one group with the smallest memory");
    }
  }

  void read_route(pugi::xml_node route) {
    const auto source = memories_.find(route.attribute("src").value());
    const auto target = memories_.find(route.attribute("dst").value());
    if (source == memories_.end() || target == memories_.end()) return;
    const Memory& from = source->second;
    const Memory& to = target->second;
    if (from.row != 0 && to.row != 0 && !from.copies_to_peers && !to.copies_to_peers) return;

    const std::string own_id = source->first + "-" + target->first;
    Link link;
    double narrowest = 0;
    for (const pugi::xml_node hop : route.children("link_ctn")) {
      const std::string id = hop.attribute("id").value();
      if (!links_.contains(id)) reject("{}: link {} is not declared", file_.place(hop.offset_debug()), quote(id));
      const double bandwidth =
          file_.parse(links_[id], "bandwidth", parse_bytes_per_second, units_are_implied_ ? "Bps" : "");
      if (!links_[id].attribute("latency").empty()) {
        link.latency_s += file_.parse(links_[id], "latency", parse_seconds, units_are_implied_ ? "s" : "");
      }
      narrowest = narrowest == 0 ? bandwidth : std::min(narrowest, bandwidth);
      if (id == own_id) {
        link.bandwidth_bytes_per_s = bandwidth;
      } else {
        const auto [bus, added] = bus_ids_.try_emplace(id, platform_.buses.size());
        if (added) platform_.buses.push_back({bus_name(id), bandwidth});
        link.via.push_back(bus->second);
      }
    }
    if (narrowest == 0) reject("{}: the route has no link", file_.place(route.offset_debug()));
    if (link.bandwidth_bytes_per_s == 0) link.bandwidth_bytes_per_s = narrowest;
    platform_.links.push_back({from.name, to.name, link});
    link_cells_.emplace_back(from.row, to.row);
    if (lower_case(route.attribute("symmetrical").value()) != "no") {
      platform_.links.push_back({to.name, from.name, link});
      link_cells_.emplace_back(to.row, from.row);
    }
  }

  // Older StarPU routes every peer copy over the PCI tree, even one that it measured as far faster than PCI allows.
  void free_nvlinks() {
    constexpr double kFasterThanPci = 1.5;
    const auto is_peer = [](const PairLink& entry) { return entry.from != kHostName && entry.to != kHostName; };
    double fastest_to_host = 0;
    for (const PairLink& entry : platform_.links) {
      if (!is_peer(entry)) fastest_to_host = std::max(fastest_to_host, entry.link.bandwidth_bytes_per_s);
    }
    std::size_t count = 0;
    for (PairLink& entry : platform_.links) {
      if (!is_peer(entry) || entry.link.via.empty() ||
          entry.link.bandwidth_bytes_per_s < kFasterThanPci * fastest_to_host)
        continue;
      entry.link.via.clear();
      ++count;
    }
    if (count > 0) {
      report_.assumed.push_back(fmt::format(
          "{} GPU-to-GPU links are far faster than any to the host, so they are NVLink and cross no bus", count));
    }
  }

  // "PCI:0000:[04-07] up" becomes "pci-0000-04-07-up", which --set can name.
  static std::string bus_name(const std::string& id) {
    std::string name;
    for (const char c : lower_case(id)) {
      const bool kept = std::isalnum(static_cast<unsigned char>(c)) != 0;
      if (kept || !name.ends_with('-')) name += kept ? c : '-';
    }
    return name == kHostName ? "host-bus" : name;
  }

  // StarPU times transfers by the XML but decides by the matrices, and never compares the two. Where they agree,
  // the matrix has the latency to more digits.
  void refine_from_bus_files() {
    const Cells bandwidths = read_matrix(stem_ + ".bandwidth");
    const Cells latencies = read_matrix(stem_ + ".latency");
    const std::size_t extra_rows = count_numa_rows(stem_ + ".config") - 1;
    std::size_t disagreements = 0;
    for (std::size_t i = 0; i < platform_.links.size(); ++i) {
      const auto cell = [&](const Cells& matrix, const char* suffix) -> std::optional<double> {
        const std::size_t row = link_cells_[i].first == 0 ? 0 : link_cells_[i].first + extra_rows;
        const std::size_t column = link_cells_[i].second == 0 ? 0 : link_cells_[i].second + extra_rows;
        if (matrix.empty()) return std::nullopt;
        if (row >= matrix.size() || column >= matrix[row].size()) {
          reject("{}{}: row {}, column {} is missing; the file may be truncated", stem_, suffix, row, column);
        }
        if (matrix[row][column].ends_with("nan")) return std::nullopt;
        return with_place([&] { return fmt::format("{}{}: row {}, column {}", stem_, suffix, row, column); },
                          [&] { return parse_number(matrix[row][column]); });
      };
      Link& link = platform_.links[i].link;
      const auto megabytes_per_s = cell(bandwidths, ".bandwidth");
      if (megabytes_per_s && std::abs(*megabytes_per_s * 1e6 / link.bandwidth_bytes_per_s - 1) > 0.05) ++disagreements;
      const auto latency_us = cell(latencies, ".latency");
      if (latency_us > 0 && std::abs(*latency_us - link.latency_s * 1e6) <= 0.5) link.latency_s = *latency_us / 1e6;
    }
    if (disagreements > 0) {
      platform_.warnings.push_back(fmt::format(
          "{}.bandwidth differs from the XML by over 5% on {} links; the XML is used", stem_, disagreements));
    }
  }

  struct Memory {
    std::string name;
    std::size_t row;  // in the bus matrices
    bool copies_to_peers;
  };

  std::string stem_;
  std::string path_;
  XmlFile file_;
  Platform& platform_;
  Imported& report_;
  bool units_are_implied_ = false;
  std::map<std::string, Memory> memories_;
  std::map<std::string, pugi::xml_node> links_;
  std::map<std::string, BusId> bus_ids_;
  std::vector<std::pair<std::size_t, std::size_t>> link_cells_;
};

}  // namespace

std::string find_platform_xml(const std::string& stem) {
  for (const char* suffix : {".platform.v4.xml", ".platform.xml"}) {
    if (path_exists(stem + suffix)) return stem + suffix;
  }
  return "";
}

void import_topology(const std::string& stem, Platform& platform, Imported& report) {
  TopologyReader(stem, platform, report).read();
}

}  // namespace dagcast::starpu
