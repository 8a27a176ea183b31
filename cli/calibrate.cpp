#include <cstdio>

#include "calibrate/pytorch_client.hpp"
#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "core/error.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

std::string describe_error(const std::optional<HeldOutError>& error) {
  return error ? fmt::format("{} ({})", format_share(error->median, 1), format_share(error->worst, 1)) : "-";
}

}  // namespace

void calibrate_command(const CalibrationRequest& request, bool only_lists) {
  if (request.workload.empty() && request.sample_paths.empty())
    reject("--workload is required, unless --samples is given");
  if (only_lists) {
    fmt::print("{}", list_gpu_kernels(request.workload, request.quick));
    fmt::print(stderr, "dagcast: the script that measures a network's kernels is {}\n", pytorch_script());
    return;
  }
  if (request.output_path.empty()) reject("--out is required");
  const CalibrationReport report = calibrate(request);
  print_warnings(report.warnings);

  std::vector<Row> rows{{"kernel", "group", "model", "shapes", "held-out size", "held-out layer"}};
  for (const ModelReport& model : report.models) {
    rows.push_back({fmt::format("{} {}", model.kernel, precision_name(model.precision)), model.group,
                    model.has_fit ? "fit" : "curve", format_count(model.shapes), describe_error(model.other_size),
                    describe_error(model.other_layer)});
  }
  print_table(rows, 3);
  fmt::print("Errors on measured shapes that the model was not shown: the median, and the worst.\n\n");

  rows.clear();
  for (const DeviceGroup& group : report.platform.groups)
    rows.push_back({group.name, fmt::format("{} workers", group.count)});
  rows.push_back(
      {"wrote", fmt::format("{}: {} new shapes, {} measured better, {} kept as they were", request.output_path,
                            report.rows.added, report.rows.replaced, report.rows.kept)});
  print_table(rows, 2);
}

}  // namespace dagcast
