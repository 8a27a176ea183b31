// A SimGrid platform file. Like hosts become one group, with a worker for each core.

#include <cmath>
#include <filesystem>
#include <map>

#include "core/text.hpp"
#include "core/units.hpp"
#include "importers/importer.hpp"
#include "importers/xml_file.hpp"

namespace dagcast {
namespace {

// SimGrid's hosts have no size of memory.
constexpr Bytes kAmpleBytes = Bytes{1} << 44;

struct HostKind {
  std::string name;
  double flops_per_s;
  std::int64_t cores;
  std::optional<double> idle_w;
  std::optional<double> busy_w;
  std::int64_t hosts;
  double one_core_w = 0;

  auto figures() const { return std::tie(flops_per_s, cores, idle_w, busy_w, one_core_w); }
};

// SimGrid lets a figure in the base unit go without it.
std::string with_unit(std::string_view text, std::string_view unit) {
  return std::string(trim(text)) +
         std::string(text.find_first_not_of("0123456789.eE+- ") == std::string_view::npos ? unit : "");
}

using Units = std::map<std::string, double, std::less<>>;

double parse_in_units(std::string_view text, const Units& units) {
  text = trim(text);
  // The unit Ef starts as an exponent does.
  std::size_t end = std::min(text.size(), text.find_first_not_of("0123456789.eE+- "));
  if (end > 0 && (text[end - 1] == 'e' || text[end - 1] == 'E')) --end;
  const auto unit = units.find(text.substr(end));
  if (unit == units.end()) reject("{} has no unit that SimGrid knows here", quote(text));
  const double figure = parse_number(trim(text.substr(0, end)));
  if (figure < 0) reject("{} is negative", quote(text));
  return figure * unit->second;
}

// "1Gf" or "1gigaflops"
double parse_speed(std::string_view text) {
  Units units{{"", 1}, {"f", 1}, {"flops", 1}};
  double factor = 1;
  for (const auto& [letter, word] : {std::pair("k", "kilo"),
                                     {"M", "mega"},
                                     {"G", "giga"},
                                     {"T", "tera"},
                                     {"P", "peta"},
                                     {"E", "exa"},
                                     {"Z", "zetta"},
                                     {"Y", "yotta"}})
    units[letter + std::string("f")] = units[word + std::string("flops")] = factor *= 1e3;
  return parse_flops_per_second(fmt::format("{}FLOP/s", parse_in_units(text, units)));
}

double parse_bandwidth(const std::string& text) {
  Units units{{"", 1}, {"Bps", 1}, {"bps", 0.125}};
  int power = 0;
  for (const std::string letter : {"K", "M", "G", "T", "P", "E", "Z", "Y"}) {
    ++power;
    for (const auto& [unit, bytes] : {std::pair("Bps", 1.0), {"bps", 0.125}}) {
      units[letter + unit] = units[(power == 1 ? "k" : letter) + unit] = bytes * std::pow(1000, power);
      units[letter + "i" + unit] = bytes * std::pow(1024, power);
    }
  }
  return parse_bytes_per_second(fmt::format("{}B/s", parse_in_units(text, units)));
}

double parse_latency(const std::string& text) {
  const Units units{{"", 1},  {"w", 604800}, {"d", 86400}, {"h", 3600},  {"m", 60},
                    {"s", 1}, {"ms", 1e-3},  {"us", 1e-6}, {"ns", 1e-9}, {"ps", 1e-12}};
  return text.empty() ? 0 : parse_seconds(fmt::format("{}s", parse_in_units(text, units)));
}

// An attribute that is there and empty is not set.
bool is_set(pugi::xml_node node, const char* name) { return *node.attribute(name).value() != '\0'; }

// "0-3,7"
std::int64_t count_radical(const std::string& text) {
  std::int64_t count = 0;
  for (const std::string& range : split(text, ',')) {
    const std::vector<std::string> ends = split(range, '-');
    const std::int64_t first = parse_integer(ends.front(), 0, INT32_MAX);
    count += parse_integer(ends.back(), first, INT32_MAX) - first + 1;
  }
  return count;
}

class SimgridReader {
 public:
  explicit SimgridReader(const std::string& path) : path_(path), file_(path), root_(file_.root("platform")) {}

  Imported read() && {
    const pugi::xpath_node_set elements = root_.select_nodes(".//host | .//cluster | .//cabinet | .//peer");
    if (elements.empty()) reject("{}: it has no host and no cluster; is it a deployment file?", path_);
    for (const pugi::xpath_node& element : elements) add_hosts(element.node());
    if (kinds_.size() > kMaxGroups)
      reject("{}: it has {} kinds of host, above the limit of {}", path_, kinds_.size(), kMaxGroups);
    platform_.name = std::filesystem::path(path_).stem();
    platform_.sources = {{"all", "a SimGrid platform file"}};
    std::int64_t hosts = 0;
    for (const HostKind& kind : kinds_) {
      add_group(kind);
      hosts += kind.hosts;
    }
    const bool is_one_cluster = elements.size() == 1 && is_set(elements.first().node(), "bw");
    if (hosts > 1 && is_one_cluster && kinds_.front().cores == 1 && hosts <= kMaxDeviceMemories) {
      add_network(elements.first().node());
    } else if (hosts > 1) {
      platform_.warnings.emplace_back(
          "the network is left out: the hosts share one memory, so data move between them in no time");
    }
    warn_of_what_is_left_out();
    report_.assumed.emplace_back("tasks run at the hosts' full speed, in their initial pstate");
    report_.lacking.emplace_back("memory_bandwidth or measured kernels, unless the tasks have only operations");
    report_.platform = std::move(platform_);
    return std::move(report_);
  }

 private:
  void warn_of_what_is_left_out() {
    for (const auto& [query, what] :
         {std::pair("@speed_file != '' or @availability_file != ''",
                    "speed_file is left out, so hosts keep their full speed"),
          {"@state_file != ''", "state_file is left out, so nothing ever fails"},
          {"@bandwidth_file != '' or @latency_file != ''", "bandwidth_file and latency_file are left out"},
          {"self::trace_connect", "trace_connect is left out, so no figure changes with time"},
          {"self::disk", "disks are left out"},
          {"self::prop[@id='wattage_range' or @id='watt_range']", "the links' power is left out"}}) {
      if (!root_.select_node(fmt::format(".//*[{}]", query).c_str()).node().empty())
        platform_.warnings.emplace_back(what);
    }
  }

  void add_hosts(pugi::xml_node node) {
    const auto integer_or = [&](const char* name, std::int64_t least) {
      return !is_set(node, name) ? least : file_.parse(node, name, [&](const std::string& text) {
        return parse_integer(text, least, kMaxWorkers);
      });
    };
    const auto in_pstate = [pstate = integer_or("pstate", 0)](const std::string& list) {
      const std::vector<std::string> states = split(list, ',');
      if (pstate >= std::ssize(states)) reject("it has no entry for pstate {}", pstate);
      return states[pstate];
    };
    // Version 3 of the format called the speed "power".
    const char* speed = node.attribute("speed").empty() && !node.attribute("power").empty() ? "power" : "speed";
    HostKind kind{node.attribute("id").value(),
                  file_.parse(node, speed, [&](const std::string& list) { return parse_speed(in_pstate(list)); }),
                  integer_or("core", 1)};
    kind.hosts = node.attribute("radical").empty() ? 1 : file_.parse(node, "radical", count_radical);
    // Idle:AllCores, or Idle:Epsilon:AllCores, where Epsilon is the draw at a load just above 0. Under the older name
    // the middle figure is that of one core.
    for (const std::string id : {"wattage_per_state", "watt_per_state"}) {
      const pugi::xml_node power = node.find_child_by_attribute("prop", "id", id.c_str());
      if (power.empty()) continue;
      file_.parse(power, "value", [&](const std::string& list) {
        const std::vector<std::string> watts = split(in_pstate(list), ':');
        if (watts.size() < 2) reject("write it as Idle:Epsilon:AllCores");
        kind.idle_w = parse_watts(with_unit(watts.front(), "W"));
        kind.busy_w = parse_watts(with_unit(watts.back(), "W"));
        const double middle_w = parse_watts(with_unit(watts[watts.size() - 2], "W"));
        kind.one_core_w = id == "watt_per_state" && watts.size() > 2
                              ? middle_w
                              : std::lerp(middle_w, *kind.busy_w, 1 / static_cast<double>(kind.cores));
        if (kind.one_core_w < *kind.idle_w || *kind.busy_w < kind.one_core_w)
          reject("the power must not fall as the load rises");
      });
    }
    const auto like =
        std::ranges::find_if(kinds_, [&](const HostKind& other) { return other.figures() == kind.figures(); });
    if (like != kinds_.end()) like->hosts += kind.hosts;
    if (like == kinds_.end() && kinds_.size() <= kMaxGroups) kinds_.push_back(kind);
  }

  void add_group(const HostKind& kind) {
    if (kind.hosts * kind.cores > kMaxWorkers)
      reject("{}: {} has {} cores, above the limit of {}", path_, quote(kind.name), kind.hosts * kind.cores,
             kMaxWorkers);
    // A worker's name is its group's and a number, so a group's cannot end in one.
    const std::string name = kinds_.size() == 1 ? "cpu" : fmt::format("cpu{}_", platform_.groups.size());
    DeviceGroup& group = platform_.groups.emplace_back(DeviceGroup{name, DeviceKind::cpu,
                                                                   static_cast<std::uint32_t>(kind.hosts * kind.cores),
                                                                   static_cast<std::uint32_t>(kind.hosts)});
    group.peak_flops_per_s = {{Precision::fp32, kind.flops_per_s}, {Precision::fp64, kind.flops_per_s}};
    group.compute_efficiency = 1;
    report_.found.push_back(fmt::format("{}: {} hosts like {}, with {} cores of {}/s", name, kind.hosts,
                                        quote(kind.name), kind.cores, format_flops(kind.flops_per_s)));
    if (!kind.idle_w || !kind.busy_w) {
      report_.lacking.push_back(fmt::format("devices.{0}.idle_power and devices.{0}.busy_power, for energy", name));
      return;
    }
    group.idle_power_w = *kind.idle_w / static_cast<double>(kind.cores);
    group.busy_power_w = *kind.busy_w / static_cast<double>(kind.cores);
    const double first_w = kind.one_core_w - *kind.idle_w;
    const double whole_w = *kind.busy_w - *kind.idle_w;
    if (kind.cores == 1 || std::abs(first_w * static_cast<double>(kind.cores) - whole_w) <= 1e-9 * whole_w) return;
    for (std::uint32_t host = 0; host < kind.hosts; ++host) {
      group.power.load_curve.push_back({static_cast<std::uint32_t>(host * kind.cores + 1), host * whole_w + first_w});
      group.power.load_curve.push_back({static_cast<std::uint32_t>((host + 1) * kind.cores), (host + 1) * whole_w});
    }
    if (kind.hosts > 1)
      platform_.warnings.push_back("the power of " + name + " is as if its busy cores filled one host before the next");
  }

  // Each host has its own memory and its own link to a switch. Host RAM stands for the world outside.
  void add_network(pugi::xml_node cluster) {
    DeviceGroup& group = platform_.groups.front();
    Link link{file_.parse(cluster, "bw", parse_bandwidth), file_.parse(cluster, "lat", parse_latency)};
    const double own_latency_s = link.latency_s;
    if (is_set(cluster, "bb_bw")) {
      platform_.buses.push_back({"backbone", file_.parse(cluster, "bb_bw", parse_bandwidth)});
      link.latency_s += file_.parse(cluster, "bb_lat", parse_latency);
    }
    group.memory_bytes = kAmpleBytes;
    // Both cross the backbone, if there is one: it is bus 0.
    group.link = Link{link.bandwidth_bytes_per_s, link.latency_s, std::vector<BusId>(platform_.buses.size())};
    group.peer_link =
        Link{link.bandwidth_bytes_per_s, link.latency_s + own_latency_s, std::vector<BusId>(platform_.buses.size())};
    group.peer_link_is_switched = true;
    report_.found.push_back(fmt::format("a link of {:g} MB/s for each host{}", link.bandwidth_bytes_per_s / 1e6,
                                        link.via.empty() ? "" : ", and a backbone"));
    report_.assumed.emplace_back("data start outside the cluster, memory is ample, and links have no TCP corrections");
    for (const char* name : {"limiter_link", "sharing_policy", "bb_sharing_policy"}) {
      if (is_set(cluster, name))
        platform_.warnings.push_back(
            fmt::format("{} is left out: links are full duplex, and the backbone is shared", name));
    }
    const std::string topology = cluster.attribute("topology").as_string("FLAT");
    if (topology != "FLAT")
      platform_.warnings.push_back(
          fmt::format("the topology {} is taken for one switch that never limits", quote(topology)));
  }

  std::string path_;
  XmlFile file_;
  pugi::xml_node root_;
  std::vector<HostKind> kinds_;
  Platform platform_;
  Imported report_;
};

}  // namespace

ImporterInfo simgrid_xml_importer() {
  return {"simgrid",
          "a SimGrid platform in XML",
          {},
          [](const std::string& /*path*/, std::string_view head) {
            return head.starts_with('<') && has_text(head, "<platform");
          },
          nullptr,
          [](const std::string& path, const Options& /*options*/) { return SimgridReader(path).read(); }};
}

}  // namespace dagcast
