#include <map>

#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "core/units.hpp"
#include "study/kernel_costs.hpp"

namespace dagcast {

void costs_command(const RunRequest& request, bool as_json) {
  const KernelCosts costs = list_kernel_costs(request);
  print_warnings(costs.warnings);
  if (as_json) {
    fmt::print("{}\n", to_json(costs));
    return;
  }
  std::map<std::string, double> totals_s;
  for (const KernelCost& cost : costs.kernels) totals_s[cost.group] += static_cast<double>(cost.calls) * cost.time_s;
  std::vector<Row> rows{{"group", "kernel", "shape", "class", "calls", "each", "share", "power"}};
  for (const KernelCost& cost : costs.kernels) {
    rows.push_back({cost.group, cost.kernel + " " + cost.precision, cost.shape, cost.source, format_count(cost.calls),
                    format_seconds(cost.time_s),
                    format_share(static_cast<double>(cost.calls) * cost.time_s, totals_s[cost.group]),
                    cost.power_w ? fmt::format("{:.0f} W", *cost.power_w) : "unknown"});
  }
  print_table(rows, 4);
}

}  // namespace dagcast
