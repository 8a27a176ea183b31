#include <array>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "core/io/field.hpp"
#include "core/io/yaml.hpp"
#include "core/registry.hpp"
#include "importers/importer.hpp"
#include "platforms/files/platform_file.hpp"
#include "platforms/files/presets.hpp"
#include "schedulers/eviction_policy.hpp"
#include "schedulers/scheduler.hpp"
#include "sim/engine.hpp"
#include "sim/engines/starpu/scheduler_choice.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

// Each lists one entry in full, or all of them if `name` is empty.

void list_platforms(const std::string& name) {
  if (!name.empty()) {
    const std::string text(require_named(presets(), name, "platform").text);
    // A copy to edit should show the figures that a GPU's model stands for.
    if (text.find(" model: ") == std::string::npos) {
      std::cout << text;
    } else {
      write_platform(std::cout, parse_platform(text, name));
    }
    return;
  }
  std::vector<Row> rows;
  for (const Preset& preset : presets()) {
    const Platform platform = parse_platform(std::string(preset.json), std::string(preset.name));
    rows.push_back({platform.name, platform.description});
    for (const auto& [figures, source] : platform.sources)
      rows.push_back({"", fmt::format("  {}: {}", figures, source)});
  }
  print_table(rows, 2);
}

template <auto Files>
void list_files(const std::string& name) {
  if (!name.empty()) {
    fmt::print("{}", require_named(Files(), name, "name").text);
    return;
  }
  std::vector<Row> rows;
  for (const Preset& file : Files()) {
    const Tree root = parse_yaml(std::string(file.text), std::string(file.name));
    rows.push_back({std::string(file.name), Field(root).require("description").text()});
  }
  print_table(rows, 2);
}

std::string with_default(const OptionInfo& option) {
  return option.fallback.empty() ? option.name : option.name + "=" + option.fallback;
}

template <auto Entries>
void list_with_options(const std::string& name) {
  std::vector<Row> rows;
  if (!name.empty()) {
    const auto& entry = require_named(Entries(), name, "name");
    rows.push_back({entry.name, entry.summary});
    for (const OptionInfo& option : entry.options) rows.push_back({"  " + with_default(option), option.help});
    print_table(rows, 2);
    return;
  }
  for (const auto& entry : Entries()) {
    rows.push_back({entry.name, entry.summary});
    std::vector<std::string> options;
    for (const OptionInfo& option : entry.options) options.push_back(with_default(option));
    if (!options.empty()) rows.push_back({"", "  " + join(options, " ")});
  }
  print_table(rows, 2);
}

template <class Entries, class Describe>
void list_plain(const Entries& entries, const std::string& name, Describe describe) {
  if (!name.empty()) require_named(entries, name, "name");
  std::vector<Row> rows;
  for (const auto& entry : entries) {
    if (name.empty() || entry.name == name) rows.push_back({std::string(entry.name), std::string(describe(entry))});
  }
  print_table(rows, 2);
}

void list_schedulers(const std::string& name) {
  list_with_options<schedulers>(name);
  if (name.empty()) fmt::print("\nStarPU's own, with --engine starpu: {}\n", join(starpu::scheduler_names()));
}

void list_engines(const std::string& name) {
  list_plain(engines(), name, [](const EngineInfo& engine) { return engine.summary; });
}

void list_kernels(const std::string& name) {
  list_plain(kernel_catalog(), name, [](const KernelInfo& kernel) { return kernel.dimensions; });
}

struct Section {
  std::string_view name;
  void (*print)(const std::string& name);
  bool is_in_overview = true;
};

constexpr std::array kSections{Section{"platforms", list_platforms},
                               Section{"runtimes", list_files<built_in_runtimes>},
                               Section{"gpus", list_files<gpu_models>, false},
                               Section{"workloads", list_with_options<workloads>},
                               Section{"schedulers", list_schedulers},
                               Section{"evictions", list_with_options<eviction_policies>},
                               Section{"engines", list_engines},
                               Section{"importers", list_with_options<importers>, false},
                               Section{"kernels", list_kernels, false}};

}  // namespace

void list_command(const std::string& kind, const std::string& name) {
  if (!kind.empty()) {
    require_named(kSections, kind, "kind").print(name);
    return;
  }
  for (const Section& section : kSections) {
    if (!section.is_in_overview) continue;
    fmt::print("{}{}:\n", &section == kSections.data() ? "" : "\n", section.name);
    section.print("");
  }
}

}  // namespace dagcast
