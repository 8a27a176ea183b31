// The XML of hwloc's lstopo. It is read as plain XML, since hwloc 2 refuses that of version 3.

#include <filesystem>
#include <regex>
#include <set>
#include <sstream>

#include "core/text.hpp"
#include "core/units.hpp"
#include "importers/importer.hpp"
#include "importers/xml_file.hpp"
#include "platforms/files/redundant_buses.hpp"

namespace dagcast {
namespace {

constexpr double kAssumedLinkBytesPerS = 15.75e9;  // PCIe 3 x16
constexpr double kAssumedLatencyS = 10e-6;
constexpr Bytes kAssumedGpuBytes = Bytes{16} << 30;

std::vector<pugi::xml_node> objects(pugi::xml_node under, const std::string& type) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xpath_node& match : under.select_nodes((".//object[@type='" + type + "']").c_str()))
    found.push_back(match.node());
  return found;
}

std::string info(pugi::xml_node under, const std::string& name) {
  return under.select_node((".//info[@name='" + name + "']").c_str()).node().attribute("value").value();
}

// By its driver's device, or else by its PCI class and maker. A server's own video chip is neither.
bool is_gpu(pugi::xml_node device) {
  for (const pugi::xml_node driver : objects(device, "OSDev")) {
    const std::string_view name = driver.attribute("name").value();
    if (name.starts_with("cuda") || name.starts_with("nvml") || name.starts_with("rsmi") || name.starts_with("ze"))
      return true;
  }
  if (info(device, "OpenCLDeviceType") == "GPU") return true;
  const std::string_view type = device.attribute("pci_type").value();
  return (type.starts_with("03") && has_text(type.substr(0, 11), "[10de:")) || type.starts_with("0380 [1002:") ||
         type.starts_with("1200 [1002:");
}

// A set is words of 32 bits in hexadecimal, the highest first. "0xf...f" stands for all the higher ones.
bool is_in_set(const std::string& set, unsigned index) {
  if (set.empty()) return true;
  const std::vector<std::string> words = split(set, ',');
  if (index / 32 >= words.size()) return words.front() == "0xf...f";
  const std::string& word = words[words.size() - 1 - index / 32];
  return word == "0xf...f" || (std::strtoul(word.c_str(), nullptr, 16) >> index % 32 & 1) != 0;
}

class HwlocReader {
 public:
  explicit HwlocReader(const std::string& path) : path_(path), file_(path), root_(file_.root("topology")) {}

  Imported read() && {
    const double version = root_.attribute("version").as_double(1);
    if (version >= 4)
      reject("{}: this looks like hwloc XML of version {}, but this release reads versions 1 to 3", path_, version);
    platform_.name = std::filesystem::path(path_).stem();
    platform_.sources = {{"topology", "hwloc"}};
    read_cpus();
    find_gpus();
    if (!gpus_.empty()) {
      read_gpus();
      read_pci_tree();
      read_peer_links();
      drop_redundant_buses(platform_);
    }
    for (const DeviceGroup& group : platform_.groups) {
      report_.lacking.push_back(
          fmt::format("devices.{0}.peak and devices.{0}.memory_bandwidth, or measured kernels", group.name));
      report_.lacking.push_back(
          fmt::format("devices.{0}.idle_power and devices.{0}.busy_power, for energy", group.name));
    }
    report_.platform = std::move(platform_);
    return std::move(report_);
  }

 private:
  void read_cpus() {
    const pugi::xml_node machine = root_.child("object");
    const auto is_allowed = [&](pugi::xml_node object, const char* set) {
      return is_in_set(machine.attribute(set).value(), object.attribute("os_index").as_uint());
    };
    std::size_t threads = 0;
    std::set<pugi::xml_node> allowed_cores;
    std::set<pugi::xml_node> allowed_packages;
    for (const pugi::xml_node thread : objects(root_, "PU")) {
      if (!is_allowed(thread, "allowed_cpuset")) continue;
      ++threads;
      const pugi::xml_node core = thread.select_node("ancestor::object[@type='Core']").node();
      allowed_cores.insert(core.empty() ? thread : core);
      allowed_packages.insert(thread.select_node("ancestor::object[@type='Package' or @type='Socket']").node());
    }
    const std::size_t cores = objects(root_, "PU").empty() ? objects(root_, "Core").size() : allowed_cores.size();
    if (cores == 0) reject("{}: the topology has no cores", path_);
    std::vector<pugi::xml_node> nodes = objects(root_, "NUMANode");
    std::erase_if(nodes, [&](pugi::xml_node node) {
      const std::string kind = node.attribute("subtype").value() + info(node, "Type");
      return kind == "GPUMemory" || !is_allowed(node, "allowed_nodeset");
    });
    // In version 1, a machine with one NUMA node holds the memory itself.
    if (nodes.empty()) nodes.push_back(machine);
    Bytes bytes = 0;
    for (const pugi::xml_node node : nodes) {
      if (!node.attribute("local_memory").empty()) bytes += file_.parse(node, "local_memory", parse_bytes, "B");
    }
    if (bytes > 0) platform_.host_memory_bytes = bytes;
    const std::size_t packages = std::max<std::size_t>(1, allowed_packages.size());
    platform_.description = info(root_, "CPUModel");
    platform_.groups.push_back(
        {"cpu", DeviceKind::cpu, static_cast<std::uint32_t>(cores), static_cast<std::uint32_t>(packages)});
    report_.found.push_back(fmt::format("{} cores with {} threads in {} packages; {} NUMA nodes with {}", cores,
                                        threads, packages, nodes.size(), format_bytes(bytes)));
    report_.assumed.emplace_back("a worker on each core, and the NUMA nodes as one host RAM");
  }

  void find_gpus() {
    for (const pugi::xml_node device : objects(root_, "PCIDev")) {
      const std::string type = device.attribute("pci_type").value();
      if (is_gpu(device)) {
        gpus_.push_back(device);
      } else if (type.starts_with("03") || type.starts_with("12")) {
        report_.assumed.push_back(fmt::format(
            "the video or accelerator card {} has no known compute driver, and is left out", type.substr(0, 16)));
      }
    }
  }

  std::optional<Bytes> memory_of(pugi::xml_node gpu) const {
    // These are in KiB, which version 3 writes out.
    for (const char* name : {"CUDAGlobalMemorySize", "RSMIVRAMSize", "LevelZeroHBMSize", "OpenCLGlobalMemorySize"}) {
      const std::string size = info(gpu, name);
      if (!size.empty())
        return with_place([&] { return path_ + ": " + name; },
                          [&] { return parse_bytes(size + (size.ends_with('B') ? "" : "KiB")); });
    }
    const std::string model = info(gpu, "GPUModel");
    std::smatch size;
    if (std::regex_search(model, size, std::regex("(\\d{1,4}) ?GB"))) return parse_bytes(size.str(1) + "GiB");
    return std::nullopt;
  }

  void read_gpus() {
    DeviceGroup group{"gpu", DeviceKind::gpu, static_cast<std::uint32_t>(gpus_.size())};
    std::map<std::string, int> models;
    for (const pugi::xml_node gpu : gpus_) {
      ++models[info(gpu, "GPUModel")];
      if (const std::optional<Bytes> bytes = memory_of(gpu))
        group.memory_bytes = std::min(*bytes, group.memory_bytes.value_or(*bytes));
    }
    for (const auto& [model, count] : models)
      report_.found.push_back(fmt::format("{} GPUs: {}", count, model.empty() ? "of an unnamed model" : model));
    if (models.size() > 1)
      platform_.warnings.emplace_back("the GPUs are of several models, but are one group, with the smallest memory");
    if (!group.memory_bytes) {
      group.memory_bytes = kAssumedGpuBytes;
      report_.lacking.emplace_back("devices.gpu.memory");
      platform_.warnings.emplace_back("the topology gives no GPU memory, so 16 GiB stands in for devices.gpu.memory");
    }
    platform_.groups.push_back(group);
  }

  double speed_of(pugi::xml_node object) const {
    return object.attribute("pci_link_speed").empty() ? 0 : 1e9 * file_.parse(object, "pci_link_speed", parse_number);
  }

  // Each bridge on the way is a bus in each direction.
  void read_pci_tree() {
    std::map<std::string, BusId> buses;
    for (std::uint32_t index = 0; index < gpus_.size(); ++index) {
      const std::string name = platform_.groups.back().worker_name(index);
      for (const bool is_upload : {true, false}) {
        Link link{speed_of(gpus_[index]) > 0 ? speed_of(gpus_[index]) : kAssumedLinkBytesPerS, kAssumedLatencyS};
        for (pugi::xml_node bridge = gpus_[index].parent(); !bridge.empty(); bridge = bridge.parent()) {
          if (speed_of(bridge) <= 0) continue;
          const auto [bus, is_new] =
              buses.try_emplace(fmt::format("pci-{}-{}", bridge.attribute("gp_index").as_llong(bridge.offset_debug()),
                                            is_upload ? "down" : "up"),
                                buses.size());
          if (is_new) platform_.buses.push_back({bus->first, speed_of(bridge)});
          link.via.push_back(bus->second);
        }
        platform_.links.push_back(
            {is_upload ? std::string(kHostName) : name, is_upload ? name : std::string(kHostName), link});
      }
    }
    report_.assumed.emplace_back(
        "PCIe links reach their nominal speed, or that of PCIe 3 x16 if none is given, after 10 us; real ones reach "
        "about 80%");
    report_.assumed.emplace_back(
        "an idle GPU may have slowed its link when the topology was taken: check the bandwidths");
  }

  template <class Item>
  static std::vector<Item> items_in(pugi::xml_node matrix, const char* tag) {
    std::vector<Item> items;
    for (const pugi::xml_node part : matrix.children(tag)) {
      std::istringstream text(part.child_value());
      for (Item item; text >> item;) items.push_back(item);
    }
    return items;
  }

  // Which GPU an entry of a matrix is, if any.
  std::size_t gpu_named(const std::string& entry) const {
    const std::string index = entry.substr(entry.find(':') + 1);
    const auto is_it = [&](pugi::xml_node object) { return index == object.attribute("gp_index").value(); };
    return std::ranges::find_if(gpus_,
                                [&](pugi::xml_node gpu) { return is_it(gpu) || !gpu.find_child(is_it).empty(); }) -
           gpus_.begin();
  }

  // In MB/s, between GPUs, or to the CPU, or to the ports of a switch.
  void read_peer_links() {
    const pugi::xml_node matrix =
        root_.select_node("*[@name='NVLinkBandwidth' or @name='XGMIBandwidth' or @name='XeLinkBandwidth']").node();
    const auto entries = items_in<std::string>(matrix, "indexes");
    const auto values = items_in<double>(matrix, "u64values");
    if (values.size() != entries.size() * entries.size())
      reject("{}: the matrix is not square", file_.place(matrix.offset_debug()));
    DeviceGroup& group = platform_.groups.back();
    std::vector<std::size_t> gpus;
    for (const std::string& entry : entries) gpus.push_back(gpu_named(entry));
    std::vector<double> to_switch(gpus_.size());
    std::vector<double> to_host(gpus_.size());
    std::size_t pairs = 0;
    for (std::size_t cell = 0; cell < values.size(); ++cell) {
      const std::size_t from = gpus[cell / entries.size()];
      const std::size_t to = gpus[cell % entries.size()];
      if (from == gpus_.size() || from == to || values[cell] <= 0) continue;
      if (to == gpus_.size()) {
        const std::string& target = entries[cell % entries.size()];
        if (target.starts_with("PCIDev")) to_switch[from] += 1e6 * values[cell];
        if (target.starts_with("Package") || target.starts_with("NUMANode"))
          to_host[from] = std::max(to_host[from], 1e6 * values[cell]);
        continue;
      }
      platform_.links.push_back(
          {group.worker_name(from), group.worker_name(to), {1e6 * values[cell], kAssumedLatencyS}});
      ++pairs;
    }
    // The links to and from host RAM come first, two for each GPU.
    for (std::size_t index = 0; index < 2 * gpus_.size(); ++index) {
      if (to_host[index / 2] > 0) platform_.links[index].link = {to_host[index / 2], kAssumedLatencyS};
    }
    if (const double fastest = std::ranges::max(to_host); fastest > 0)
      report_.found.push_back(fmt::format("direct links to the CPU, of {:g} GB/s, in place of PCIe", fastest / 1e9));
    if (const double port = std::ranges::min(to_switch); port > 0) {
      group.peer_link = Link{port, kAssumedLatencyS};
      group.peer_link_is_switched = true;
      report_.found.push_back(fmt::format("a switch between the GPUs, with {:g} GB/s for each", port / 1e9));
    }
    if (pairs > 0) report_.found.push_back(fmt::format("{} direct links between GPUs, counting each way", pairs));
    if (pairs == 0 && !group.peer_link && gpus_.size() > 1)
      report_.assumed.emplace_back("GPUs copy to each other through host RAM");
  }

  std::string path_;
  XmlFile file_;
  pugi::xml_node root_;
  std::vector<pugi::xml_node> gpus_;
  Platform platform_;
  Imported report_;
};

}  // namespace

ImporterInfo hwloc_importer() {
  return {"hwloc",
          "an hwloc topology in XML",
          {},
          [](const std::string& /*path*/, std::string_view head) {
            return head.starts_with('<') && has_text(head, "<topology");
          },
          nullptr,
          [](const std::string& path, const Options& /*options*/) { return HwlocReader(path).read(); }};
}

}  // namespace dagcast
