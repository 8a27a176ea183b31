// libFuzzer's target; scripts/fuzz runs it. DAGCAST_PARSER names the kind of input. Whatever the bytes, a parser may
// only succeed or raise InputError, and what we write of a success must read back.

#include <filesystem>
#include <fstream>
#include <sstream>

#include "calibrate/samples.hpp"
#include "core/io/files.hpp"
#include "core/io/scratch_folder.hpp"
#include "core/options.hpp"
#include "core/registry.hpp"
#include "importers/load.hpp"
#include "importers/save.hpp"
#include "platforms/files/platform_file.hpp"
#include "sim/scenario/noise.hpp"
#include "sim/scenario/scenario.hpp"
#include "study/gate/baseline.hpp"
#include "study/study_file.hpp"

namespace dagcast {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostTasksWritten = 200;

std::string stored(const std::string& name, const std::string& bytes) {
  static const ScratchFolder kFolder;
  const fs::path path = fs::path(kFolder.path()) / name;
  fs::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

void must_read_back(const std::function<void()>& read) {
  try {
    read();
  } catch (const InputError& error) {
    throw std::logic_error(std::string("our own file is refused: ") + error.what());
  }
}

void use_platform(const Platform& platform) {
  std::ostringstream text;
  write_platform(text, platform);
  must_read_back([&] { parse_platform(text.str(), "written"); });
  const Scenario priced(platform, load_workload("cholesky:tiles=3"));
}

void read_workload(const std::string& bytes) {
  const TaskGraph graph = load_workload(stored("input", bytes));
  if (graph.task_count() > kMostTasksWritten) return;
  const std::string copy = stored("copy.yaml", "");
  save_workload(graph, copy, true);
  must_read_back([&] {
    if (load_workload(copy).task_count() != graph.task_count()) reject("it has other tasks");
  });
  static const Platform kPlatform = load_platform("h100");
  const Scenario priced(kPlatform, graph);
}

// Form feeds part the files.
void read_sampling(const std::string& bytes) {
  std::vector<std::string> files = split(bytes, '\f');
  fs::path last;
  std::size_t index = 0;
  files.resize(5);
  for (const char* name :
       {"bus/a.config", "bus/a.bandwidth", "bus/a.latency", "bus/a.platform.v4.xml", "codelets/45/chol_model_gemm.a"})
    last = stored(std::string("sampling/") + name, files[index++]);
  use_platform(load_platform(last.parent_path().parent_path().parent_path()));
}

void read_words(const std::string& bytes) {
  const std::vector<std::string> lines = split(bytes, '\n');
  in_si_units(lines[0]);
  if (lines.size() == 2) use_platform(load_platform("taurus", {lines[1]}));
  const Spec spec = parse_spec(lines[0]);
  const Noise noise(spec.name, 1);
  parse_shape(lines[0]);
}

void read_study(const std::string& bytes) {
  const Study study = parse_study(bytes, "study.yaml");
  study.label(0);
  study.request(study.run_count() - 1);
}

void read_results(const std::string& bytes) {
  read_baseline(stored("results.csv", bytes), study_of({.platform = "p", .workload = "w"}, {"eager"}, 1));
}

struct Parser {
  std::string name;
  void (*read)(const std::string& bytes);
};

const std::vector<Parser> kParsers{
    {"platform", [](const std::string& bytes) { use_platform(load_platform(stored("input", bytes))); }},
    {"workload", read_workload},
    {"sampling", read_sampling},
    {"study", read_study},
    {"results", read_results},
    {"samples", [](const std::string& bytes) { Samples().add_file(stored("input", bytes)); }},
    {"words", read_words}};

}  // namespace
}  // namespace dagcast

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  using namespace dagcast;
  static const char* const kName = std::getenv("DAGCAST_PARSER");
  static const Parser& parser = require_named(kParsers, kName != nullptr ? kName : "", "DAGCAST_PARSER");
  try {
    parser.read({bytes, size});
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
