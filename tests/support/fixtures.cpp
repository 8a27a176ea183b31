#include "support/fixtures.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>

#include "core/io/document.hpp"
#include "core/io/files.hpp"
#include "importers/load_scenario.hpp"
#include "platforms/files/platform_file.hpp"
#include "study/batch.hpp"
#include "workloads/files/graph_file.hpp"

namespace dagcast::test {
namespace {

template <class Error>
std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  ADD_FAILURE() << "no error was raised";
  return "";
}

}  // namespace

std::string ScratchFolder::write(const std::string& name, const std::string& text) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  write_file(path(name), [&](std::ostream& out) { out << text; });
  return path(name);
}

std::string shared_path(const std::string& name) { return DAGCAST_SOURCE_FOLDER "/../shared/" + name; }

bool has_shared_data() { return is_folder(shared_path("samples")); }

Platform platform_of(const std::string& text, const std::vector<std::string>& overrides) {
  return parse_platform("format: 1\n" + text, "p.yaml", overrides);
}

TaskGraph graph_of(const std::string& text) { return parse_task_graph("format: 1\n" + text, "g.yaml"); }

RunResult run(const Scenario& scenario, const RunRequest& request) {
  RunResult result;
  run_batch(scenario, {request}, 1, [&](std::size_t, const RunResult& one) { result = one; });
  return result;
}

RunResult run(const std::string& platform, const std::string& graph, const RunRequest& request) {
  return run(Scenario(platform_of(platform, request.overrides), graph_of(graph)), request);
}

RunResult run(const RunRequest& request) { return run(load_scenario(request), request); }

std::string input_error_of(const std::function<void()>& action) { return error_of<InputError>(action); }

std::string simulation_error_of(const std::function<void()>& action) { return error_of<SimulationError>(action); }

testing::AssertionResult mentions(const std::string& text, const std::vector<std::string>& parts) {
  for (const std::string& part : parts) {
    if (text.find(part) == std::string::npos)
      return testing::AssertionFailure() << "no \"" << part << "\" in: " << text;
  }
  return testing::AssertionSuccess();
}

Outcome dagcast(const std::string& arguments) {
  const ScratchFolder scratch;
  const std::string command =
      fmt::format("'{}' >'{}' 2>'{}' {}", DAGCAST_PROGRAM, scratch.path("out"), scratch.path("err"), arguments);
  const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
  return {WEXITSTATUS(status), read_file(scratch.path("out")), read_file(scratch.path("err"))};
}

}  // namespace dagcast::test
