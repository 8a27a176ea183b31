// A Paje trace from starpu_fxt_tool, as a calibration. A task is a state of a worker that has a Footprint, and lasts
// until that worker's next state. Times are in milliseconds.

#include <charconv>
#include <filesystem>
#include <iomanip>
#include <set>
#include <sstream>

#include "core/io/input_file.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "importers/importer.hpp"
#include "importers/starpu/kernel_models.hpp"
#include "platforms/machine.hpp"

namespace dagcast {
namespace {

struct Definition {
  std::string event;
  std::map<std::string, std::size_t, std::less<>> positions;
};

struct TracedWorker {
  starpu::Architecture architecture;
  std::string state_type;  // of its running task
  std::string kernel;
  starpu::HistoryRow row;
  std::optional<double> start_ms;
};

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream in(line);
  std::vector<std::string> words;
  for (std::string word; in >> std::quoted(word, '"', '\0');) words.push_back(word);
  return words;
}

class PajeReader {
 public:
  void read_line(const std::string& line) {
    const bool is_header = line.starts_with('%');
    words_ = words_of(is_header ? line.substr(1) : line);
    if (words_.empty() || line.starts_with('#')) return;
    if (is_header) {
      define();
      return;
    }
    const auto definition = definitions_.find(words_[0]);
    if (definition == definitions_.end()) reject("no %EventDef declares the event {}", quote(words_[0]));
    definition_ = &definition->second;
    if (definition_->event == "PajeCreateContainer") add_container();
    if (definition_->event == "PajeSetState") set_state();
  }

  Imported finish(const std::string& name) {
    if (rows_.empty()) reject("it has no task with a Footprint, so it is no trace of a StarPU run");
    const auto count = [&](starpu::Architecture architecture) {
      return static_cast<std::uint32_t>(
          std::ranges::count_if(workers_, [&](const auto& one) { return one.second.architecture == architecture; }));
    };
    const std::uint32_t cpus = count(starpu::Architecture::cpu);
    const std::uint32_t gpus = count(starpu::Architecture::cuda);
    if (cpus + gpus == 0) reject("it has no CPU or CUDA worker");
    if (const auto open =
            std::ranges::count_if(workers_, [](const auto& one) { return one.second.start_ms.has_value(); }))
      reject("it ends while {} tasks run; is the file cut short?", open);
    Platform platform{.name = name, .sources = {{"kernels", "a StarPU trace"}}};
    Imported report{.found = {fmt::format("{} tasks on {} CPU and {} CUDA workers", tasks_, cpus, gpus)}};
    if (cpus > 0) platform.groups.push_back({"cpu", DeviceKind::cpu, cpus});
    if (gpus > 0) {
      platform.groups.push_back({"gpu", DeviceKind::gpu, gpus});
      platform.warnings.emplace_back(
          "the GPUs work in host RAM, with no transfers, until devices.gpu has a memory and a link");
      report.lacking.emplace_back("devices.gpu.memory and devices.gpu.link");
    }
    std::vector<starpu::Model> models;
    for (auto& [kernel, rows] : rows_) models.push_back({kernel, std::move(rows)});
    starpu::import_kernel_models(models, platform, report);
    report.assumed.emplace_back("the runtime has no overheads");
    report.lacking.insert(report.lacking.end(), {"peak and memory_bandwidth, for any kernel that the trace did not run",
                                                 "idle_power and busy_power, for energy"});
    report.platform = std::move(platform);
    return report;
  }

 private:
  void define() {
    if (words_[0] == "EventDef" && words_.size() >= 3) {
      definition_ = &(definitions_[words_[2]] = {words_[1]});
    } else if (words_[0] != "EndEventDef" && definition_ != nullptr) {
      definition_->positions.emplace(words_[0], definition_->positions.size() + 1);
    }
  }

  const std::string& field(std::string_view name) const {
    const auto position = definition_->positions.find(name);
    if (position == definition_->positions.end() || position->second >= words_.size())
      reject("this {} has no {}; is the file cut short?", definition_->event, name);
    return words_[position->second];
  }

  // Workers are called CPU3 or CUDA0_1, after their rank if there is one.
  void add_container() {
    const std::string& name = field("Name");
    const std::size_t letters = name.find_first_not_of("-0123456789_");
    const std::string kind =
        letters == std::string::npos ? "" : name.substr(letters, name.find_first_of("0123456789_", letters) - letters);
    const std::string& key = definition_->positions.contains("Alias") ? field("Alias") : name;
    if (kind == "CPU" || kind == "CUDA")
      workers_[key] = {kind == "CPU" ? starpu::Architecture::cpu : starpu::Architecture::cuda};
  }

  void set_state() {
    const auto found = workers_.find(field("Container"));
    if (found == workers_.end()) return;
    TracedWorker& worker = found->second;
    const double time_ms = parse_number(field("Time"));
    const bool starts_task = definition_->positions.contains("Footprint");
    // StarPU repeats a task's start without the details, and again for each scheduling context.
    if (worker.start_ms &&
        (field("Type") != worker.state_type || (field("Value") == worker.kernel && time_ms == *worker.start_ms)))
      return;
    if (worker.start_ms) {
      worker.row.mean_s = std::max(0.0, time_ms - *std::exchange(worker.start_ms, std::nullopt)) / 1e3;
      rows_[worker.kernel].push_back(worker.row);
      ++tasks_;
    }
    if (!starts_task) return;
    const std::string& footprint = field("Footprint");
    const double flops = definition_->positions.contains("GFlop") ? 1e9 * parse_number(field("GFlop")) : 0;
    worker.row = {worker.architecture,  0, 0, 0, std::max(0.0, parse_number(field("Size"))),
                  std::max(0.0, flops), 0, 0, 1};
    std::from_chars(footprint.data(), footprint.data() + footprint.size(), worker.row.footprint, 16);
    worker.state_type = field("Type");
    worker.kernel = field("Value");
    worker.start_ms = time_ms;
  }

  std::map<std::string, Definition> definitions_;
  Definition* definition_ = nullptr;
  std::vector<std::string> words_;
  std::map<std::string, TracedWorker> workers_;
  std::map<std::string, std::vector<starpu::HistoryRow>> rows_;
  std::size_t tasks_ = 0;
};

Imported read(const std::string& path, const Options& /*options*/) {
  InputFile file(path);
  PajeReader reader;
  std::string line;
  for (std::size_t number = 1; file.read_line(line); ++number)
    with_place([&] { return fmt::format("{}:{}", path, number); }, [&] { reader.read_line(line); });
  return with_place([&] { return std::string(path); },
                    [&] { return reader.finish(std::filesystem::path(path).stem()); });
}

bool recognises(const std::string& /*path*/, std::string_view head) {
  return head.starts_with("%EventDef") || has_text(head, "\n%EventDef");
}

}  // namespace

ImporterInfo starpu_paje_importer() {
  return {"starpu-paje", "a Paje trace of a StarPU run", {}, recognises, nullptr, read};
}

}  // namespace dagcast
