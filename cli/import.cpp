#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "core/io/files.hpp"
#include "core/io/outputs.hpp"
#include "core/text.hpp"
#include "importers/importer.hpp"
#include "importers/load.hpp"
#include "importers/save.hpp"
#include "platforms/files/platform_file.hpp"

namespace dagcast {
namespace {

ImportKind parse_kind(const std::string& wanted) {
  if (wanted.empty()) return ImportKind::any;
  if (wanted != "workload" && wanted != "platform")
    reject("--as: {}", unknown_name("kind", wanted, {"workload", "platform"}));
  return wanted == "workload" ? ImportKind::workload : ImportKind::platform;
}

}  // namespace

void import_command(const std::string& source, const std::string& output_path, const std::string& wanted, bool force) {
  check_saved_name(output_path, parse_kind(wanted) != ImportKind::platform);
  Outputs({source}, force).claim("--out", output_path);
  const Imported imported = import_source(source, parse_kind(wanted));
  if (imported.graph) {
    save_workload(*imported.graph, output_path, force);
  } else {
    save_platform(*imported.platform, output_path, force);
  }
  print_warnings(imported.graph ? imported.graph->warnings() : imported.platform->warnings);
  std::vector<Row> rows;
  for (const std::string& fact : imported.found) rows.push_back({"found", fact});
  for (const std::string& assumption : imported.assumed) rows.push_back({"assumed", assumption});
  for (const std::string& figure : imported.lacking) rows.push_back({"to supply", figure});
  rows.push_back({"wrote", imported.graph
                               ? fmt::format("{} (a workload of {} tasks)", output_path, imported.graph->task_count())
                               : fmt::format("{} (platform {})", output_path, imported.platform->name)});
  print_table(rows, 2);
}

}  // namespace dagcast
