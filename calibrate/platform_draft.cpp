#include "calibrate/platform_draft.hpp"

#include <filesystem>
#include <set>
#include <sstream>

#include "calibrate/fitting/machine_model.hpp"
#include "calibrate/kernel_key.hpp"
#include "calibrate/replaced_settings.hpp"
#include "core/io/files.hpp"
#include "core/io/input_file.hpp"
#include "core/registry.hpp"
#include "importers/save.hpp"
#include "platforms/files/platform_file.hpp"
#include "platforms/files/runtime_file.hpp"
#include "platforms/machine.hpp"

namespace dagcast {
namespace {

constexpr const char* kMachineFigures = "bandwidth and runtime";

// The writer lays the file out anew, so comments go to its head; one that follows a value keeps its line.
std::string comments_of(std::string text) {
  std::ranges::replace(text, '\r', '\n');
  std::string comments;
  for (const std::string& raw : split(skip_byte_order_mark(text), '\n')) {
    const std::string line(trim(raw));
    if (line.starts_with("# written by dagcast")) continue;
    if (line.starts_with('#')) {
      comments += line + '\n';
    } else if (line.find(" #") != std::string::npos && !line.ends_with('"')) {
      comments += "# " + line + '\n';
    }
  }
  return comments;
}

// The real StarPU's habits, without any other machine's costs.
RuntimeSettings unmeasured_runtime() {
  RuntimeSettings settings = built_in_runtime("starpu-real");
  settings.clear_overheads();
  settings.given_keys.clear();
  return settings;
}

}  // namespace

PlatformDraft::PlatformDraft(std::string path)
    : path_(std::move(path)), text_(path_exists(path_) ? read_file(path_) : "") {
  if (trim(text_).empty()) {
    platform_ = {.name = std::filesystem::path(path_).stem(), .runtime = unmeasured_runtime()};
    return;
  }
  platform_ =
      with_place([] { return "--out adds to a file that exists"; }, [&] { return parse_platform(text_, path_); });
  if (text_.find('\0') != std::string::npos && text_.find('#') != std::string::npos) {
    reject("{}: adding to it would lose its comments; save it as UTF-8 first", path_);
  }
}

std::string PlatformDraft::source(const std::string& figures) const {
  const auto entry = std::ranges::find(platform_.sources, figures, &std::pair<std::string, std::string>::first);
  return entry == platform_.sources.end() ? "" : entry->second;
}

void PlatformDraft::set_source(const std::string& figures, const std::string& text) {
  const auto entry = std::ranges::find(platform_.sources, figures, &std::pair<std::string, std::string>::first);
  (entry == platform_.sources.end() ? platform_.sources.emplace_back(figures, "") : *entry).second = text;
}

void PlatformDraft::check_hardware(const std::string& group, const std::string& hardware) const {
  const std::string known = source(group + " hardware");
  if (!known.empty() && known != hardware) {
    reject("{}: it was calibrated on {}, but this is {}; write another file", path_, quote(known), quote(hardware));
  }
  const DeviceGroup* existing = find_named(platform_.groups, group);
  if (existing != nullptr && (existing->kind == DeviceKind::cpu) != (group == "cpu"))
    reject("{}: its group {} is of another kind", path_, group);
}

bool PlatformDraft::needs_machine_figures(bool quick) const {
  return source(kMachineFigures).empty() || (!quick && source(kMachineFigures).ends_with("quick"));
}

// As in StarPU, each GPU takes a core.
DeviceGroup& PlatformDraft::group_for(const Samples& samples, const std::string& name) {
  if (DeviceGroup* group = find_named(platform_.groups, name)) return *group;
  if (name == "gpu") return platform_.groups.emplace_back(DeviceGroup{.name = name, .kind = DeviceKind::gpu});
  const DeviceGroup* gpus = find_named(platform_.groups, "gpu");
  const double cores =
      std::min<double>(samples.median("cpu count").value_or(1), kMaxWorkers) - (gpus != nullptr ? gpus->count : 0);
  return platform_.groups.emplace_back(
      DeviceGroup{.name = name, .count = static_cast<std::uint32_t>(std::max(0.0, cores))});
}

void PlatformDraft::record_sources(const Samples& samples, const std::string& group,
                                   const CalibrationRequest& request) {
  const std::string when = samples.note(group + " date") + (request.quick ? ", quick" : "");
  set_source(group + " hardware", samples.note(group + " hardware"));
  if (!samples.note(group + " conditions").empty())
    set_source(group + " conditions", samples.note(group + " conditions"));
  if (group == "cpu" && samples.median("cpu bytes_per_s 1")) set_source(kMachineFigures, "measured " + when);
  const std::string what = request.workload.empty() ? "raw samples" : request.workload;
  set_source(fmt::format("{} kernels of {}", group, what),
             fmt::format("measured {}, with {}", when, samples.note(group + " libraries")));
}

void PlatformDraft::record_replaced(const Platform& before, std::vector<std::string>& warnings) {
  if (trim(text_).empty()) return;
  std::vector<std::string> paths;
  for (const auto& [path, value] : replaced_settings(text_, before, platform_)) {
    const std::string figure = "earlier " + path;
    set_source(figure, source(figure).empty() ? value : source(figure) + ", then " + value);
    paths.push_back(path);
  }
  if (!paths.empty())
    warnings.push_back(fmt::format(
        "measurements replace these settings of {}, whose 'sources' keep the earlier values: {}", path_, join(paths)));
}

CalibrationReport PlatformDraft::add_and_write(Samples samples, const CalibrationRequest& request) {
  const Platform before = platform_;
  CalibrationReport report;
  for (const std::string name : {"gpu", "cpu"}) {
    if (samples.note(name + " hardware").empty()) continue;
    check_hardware(name, samples.note(name + " hardware"));
    DeviceGroup& group = group_for(samples, name);
    if (!group.kernels.empty() && source(name + " hardware").empty()) {
      samples.warnings.push_back(fmt::format(
          "{} does not say what hardware its {} rows are from; they are taken to be of this one", path_, name));
    }
    if (name == "cpu") {
      model_cpu(samples, group, platform_);
    } else {
      model_gpu(samples, group, platform_);
    }
    model_host(samples, group, platform_);
    const RowCounts rows = add_kernel_rows(samples, group);
    report.rows = {report.rows.added + rows.added, report.rows.replaced + rows.replaced, report.rows.kept + rows.kept};
    model_power(samples, group, platform_);
    std::set<std::pair<std::string, Precision>> measured;
    for (const auto& entry : samples.under(name + " time_s")) {
      const Operation operation = parse_kernel_key(entry.first);
      measured.emplace(operation.kernel, operation.precision);
    }
    for (const auto& [kernel, precision] : measured) report.models.push_back(fit_kernel(group, kernel, precision));
    record_sources(samples, name, request);
  }
  if (platform_.groups.empty()) reject("the samples do not say what hardware they are of");
  record_replaced(before, samples.warnings);

  std::ostringstream text;
  write_platform(text << comments_of(text_), platform_);
  const Machine readable(parse_platform(text.str(), path_ + " as it would be written"));
  write_file(path_, [&](std::ostream& out) {
    out << (extension_of(path_) == ".json" ? yaml_as_json(text.str()) : text.str());
  });
  report.platform = platform_;
  report.warnings = samples.warnings;
  return report;
}

}  // namespace dagcast
