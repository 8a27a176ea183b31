#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "core/error.hpp"
#include "core/io/files.hpp"
#include "core/io/outputs.hpp"
#include "core/options.hpp"
#include "importers/load.hpp"
#include "importers/save.hpp"
#include "importers/starpu/model_export.hpp"

namespace dagcast {

void export_command(const std::string& platform_source, const std::string& workload, const std::string& output_path,
                    const std::string& host, bool force) {
  if (platform_source.empty() && workload.empty()) reject("give --workload or --platform");
  if (!workload.empty()) {
    check_saved_name(output_path, true);
    Outputs({workload}, force).claim("--out", output_path);
    const TaskGraph graph = load_workload(workload);
    save_workload(graph, output_path, force);
    print_table({{"wrote", fmt::format("{} ({} tasks)", output_path, graph.task_count())}}, 2);
    return;
  }
  const Platform platform = load_platform(platform_source);
  print_warnings(platform.warnings);
  std::vector<Row> rows;
  for (const std::string& path : starpu::export_models(platform, output_path, host.empty() ? platform.name : host,
                                                       Outputs({platform_source}, force)))
    rows.push_back({"wrote", path});
  print_table(rows, 2);
}

}  // namespace dagcast
