#include "importers/load.hpp"

#include <sstream>

#include "core/io/document.hpp"
#include "core/io/files.hpp"
#include "core/registry.hpp"
#include "importers/dot_writer.hpp"
#include "importers/importer.hpp"
#include "platforms/files/platform_file.hpp"
#include "platforms/files/presets.hpp"
#include "workloads/files/graph_file.hpp"
#include "workloads/files/network_file.hpp"
#include "workloads/files/operator_file.hpp"
#include "workloads/files/process_file.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

void require_path(const std::string& name, std::string_view what, const std::vector<std::string>& built_in) {
  if (path_exists(name)) return;
  if (name.find_first_of("./") != std::string::npos) reject("{}: no such {} file", name, what);
  throw InputError(unknown_name(what, name, built_in));
}

// Going through the file form gives the same figures as importing first, and lets overrides apply.
Platform reread(const Platform& original, const std::string& origin, const std::vector<std::string>& overrides,
                const std::string& runtime) {
  std::ostringstream text;
  write_platform(text, original);
  Platform platform = parse_platform(text.str(), origin, overrides, runtime);
  platform.warnings.insert(platform.warnings.end(), original.warnings.begin(), original.warnings.end());
  return platform;
}

bool names_recorded_machine(const std::string& platform, const std::string& workload) {
  if (platform == kRecordedMachine) return true;
  const std::string path = parse_spec(platform).name;
  return path_exists(path) && is_same_file(path, parse_spec(workload).name);
}

}  // namespace

Platform load_platform(const std::string& source, const std::vector<std::string>& overrides,
                       const std::string& runtime) {
  const Spec spec = parse_spec(source);
  const Preset* preset = find_named(presets(), spec.name);
  if (preset == nullptr) {
    require_path(spec.name, "platform", names_of(presets()));
    if (const ImporterInfo* importer = is_folder(spec.name) ? &require_importer(spec.name) : find_importer(spec.name))
      return reread(*import_with(*importer, spec, ImportKind::platform).platform, source + " as imported", overrides,
                    runtime);
  }
  if (!spec.options.empty()) reject("{}: this platform takes no options; change it with --set PATH=VALUE", source);
  if (preset != nullptr) return parse_platform(std::string(preset->json), "preset " + spec.name, overrides, runtime);
  return parse_platform(read_file(spec.name), spec.name, overrides, runtime);
}

TaskGraph load_workload(const std::string& source, const RunContext& context) {
  Spec spec = parse_spec(source);
  spec.context = context;
  if (const WorkloadInfo* generator = find_named(workloads(), spec.name)) {
    return generator->generate(Options(spec, generator->options));
  }
  require_path(spec.name, "workload", names_of(workloads()));
  if (const ImporterInfo* importer = find_importer(spec.name))
    return std::move(*import_with(*importer, spec, ImportKind::workload).graph);
  WorkloadFile file = read_workload_file(spec.name);
  if (file.document.kind == DocumentKind::operators) return train_operator_file(Field(file.document.root), spec);
  if (file.document.kind == DocumentKind::process_network) return unroll_process_file(Field(file.document.root), spec);
  if (!file.graph) return train_network_file(Field(file.document.root), spec);
  if (!spec.options.empty()) reject("{}: a task-graph file takes no options", source);
  return std::move(*file.graph);
}

std::optional<Platform> load_unless_recorded(const std::string& platform, const std::string& workload,
                                             const std::vector<std::string>& overrides, const std::string& runtime) {
  if (names_recorded_machine(platform, workload)) return std::nullopt;
  return load_platform(platform, overrides, runtime);
}

Platform recorded_platform(const TaskGraph& graph, const std::string& workload,
                           const std::vector<std::string>& overrides, const std::string& runtime) {
  if (!graph.recording())
    reject("{} records no machine, so it needs a --platform; see: dagcast list platforms", workload);
  Platform platform{.name = std::string(kRecordedMachine)};
  platform.runtime.pipeline_depth = 1;
  for (const auto& [name, count] : graph.recording()->workers)
    platform.groups.push_back({name, name.ends_with("gpu") ? DeviceKind::gpu : DeviceKind::cpu, count});
  return reread(platform, "the machine recorded in " + workload, overrides, runtime);
}

}  // namespace dagcast
