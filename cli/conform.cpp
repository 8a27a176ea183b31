#include <filesystem>
#include <ostream>

#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "conformance/suite.hpp"
#include "core/error.hpp"
#include "core/io/files.hpp"
#include "core/io/outputs.hpp"
#include "core/text.hpp"
#include "sim/hosting/plugins.hpp"

namespace dagcast {
namespace {

using conformance::Failure;

std::string shell_word(const std::string& text) { return "'" + join(split(text, '\''), "'\\''") + "'"; }

void save_case(const Failure& failure, const std::filesystem::path& folder, bool force) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  write_output(folder / "platform.yaml", Seal::hash_comment, force,
               [&](std::ostream& out) { out << failure.run.platform_text; });
  write_output(folder / "graph.yaml", Seal::hash_comment, force,
               [&](std::ostream& out) { out << failure.run.graph_text; });
  const RunRequest& request = failure.run.request;
  if (plugin_paths().size() < loaded_plugins().size()) {
    fmt::print("To repeat it, run platform.yaml and graph.yaml in {} with those policies and that seed.\n",
               folder.string());
    return;
  }
  std::string command = fmt::format("dagcast run --platform {} --workload {} --scheduler {} --engine {} --seed {}",
                                    shell_word(folder / "platform.yaml"), shell_word(folder / "graph.yaml"),
                                    shell_word(request.scheduler), request.engine, request.seed);
  if (!request.eviction.empty()) command += " --eviction " + shell_word(request.eviction);
  for (const std::string& path : plugin_paths()) command += " --plugin " + shell_word(path);
  fmt::print("To repeat it: {}\n", command);
}

// Stops at the first failure, which the later parts would only repeat.
std::optional<Failure> check(const std::string& title, const conformance::Subject& subject, std::uint64_t cases) {
  fmt::print("{}\n", printable(title));
  for (const conformance::Part& part : conformance::parts()) {
    const conformance::PartOutcome outcome = part.run(subject, cases);
    const std::string verdict = !outcome.why_skipped.empty() ? "skipped: " + outcome.why_skipped
                                : outcome.failure            ? fmt::format("FAILED in run {}", outcome.runs)
                                                             : fmt::format("ok, {} runs", outcome.runs);
    fmt::print("  {:<27}{}\n", part.name, verdict);
    std::fflush(stdout);
    if (!outcome.failure) continue;
    const RunRequest& request = outcome.failure->run.request;
    fmt::print("\n{}{}, seed {}: {}\n", request.scheduler, request.eviction.empty() ? "" : " with " + request.eviction,
               request.seed, outcome.failure->cause);
    return outcome.failure;
  }
  return std::nullopt;
}

}  // namespace

ExitStatus conform_command(ConformRequest request) {
  Outputs outputs(plugin_paths(), request.force);
  for (const char* name : {"platform.yaml", "graph.yaml"}) {
    if (!request.out_folder.empty()) outputs.claim("--out", std::filesystem::path(request.out_folder) / name);
  }
  if (request.schedulers.empty() && request.evictions.empty()) {
    for (const LoadedPlugin& plugin : loaded_plugins()) {
      request.schedulers.insert(request.schedulers.end(), plugin.schedulers.begin(), plugin.schedulers.end());
      request.evictions.insert(request.evictions.end(), plugin.evictions.begin(), plugin.evictions.end());
    }
  }
  std::vector<std::pair<std::string, conformance::Subject>> subjects;
  for (const std::string& name : request.schedulers)
    subjects.emplace_back("scheduler " + name, conformance::scheduler_subject(name));
  for (const std::string& name : request.evictions)
    subjects.emplace_back("eviction policy " + name, conformance::eviction_subject(name));
  if (subjects.empty()) reject("give a --plugin, a --scheduler or an --eviction to check");

  for (const auto& [title, subject] : subjects) {
    const std::optional<Failure> failure = check(title, subject, request.cases);
    if (!failure) continue;
    if (request.out_folder.empty()) {
      fmt::print("Name an --out folder to get this case's files.\n");
    } else {
      save_case(*failure, request.out_folder, request.force);
    }
    return kCheckFailed;
  }
  fmt::print("All conform.\n");
  return kDone;
}

}  // namespace dagcast
