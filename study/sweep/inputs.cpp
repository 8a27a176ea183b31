#include "study/sweep/inputs.hpp"

#include <sha2.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <random>
#include <set>

#include "core/io/files.hpp"
#include "core/options.hpp"
#include "core/registry.hpp"
#include "platforms/files/presets.hpp"
#include "sim/engines/versions.hpp"
#include "sim/hosting/plugins.hpp"
#include "workloads/workload.hpp"

namespace dagcast {
namespace {

namespace fs = std::filesystem;

using Digest = std::array<char, SHA256_DIGEST_STRING_LENGTH>;

std::string sha256_of_file(const fs::path& path) {
  Digest digest{};
  if (SHA256File(path.c_str(), digest.data()) == nullptr)
    reject("{}: cannot read: {}", path.string(), std::strerror(errno));
  return digest.data();
}

std::string stamp_of_file(const fs::path& path) {
  std::error_code ignored;
  return fmt::format("{} {}", fs::file_size(path, ignored),
                     fs::last_write_time(path, ignored).time_since_epoch().count());
}

// A folder stands for the names and descriptions of all the files in it.
std::string describe(const std::string& path, std::string (*describe_file)(const fs::path&)) {
  if (!is_folder(path)) return describe_file(path);
  std::set<fs::path> files;
  try {
    using Options = fs::directory_options;
    for (const auto& entry :
         fs::recursive_directory_iterator(path, Options::skip_permission_denied | Options::follow_directory_symlink)) {
      if (entry.is_regular_file()) files.insert(entry.path());
    }
  } catch (const fs::filesystem_error& error) {
    reject("{}: cannot list its files: {}", path, error.code().message());
  }
  std::string list;
  for (const fs::path& file : files)
    list += fmt::format("{} {}\n", describe_file(file), file.lexically_relative(path).string());
  return sha256_of(list);
}

}  // namespace

std::string sha256_of(std::string_view bytes) {
  Digest digest{};
  return SHA256Data(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size(), digest.data());
}

void Inputs::add(const std::string& source, const auto& built_in) {
  const std::string path = parse_spec(source).name;
  if (find_named(built_in, path) != nullptr || !path_exists(path) || files_.contains(path)) return;
  const std::string stamp = describe(path, stamp_of_file);
  files_[path] = {describe(path, sha256_of_file), stamp};
}

Inputs::Inputs(const Study& study) {
  const auto add_levels = [&](std::size_t factor, const auto& built_in) {
    for (const Level& level : study.factors[factor].levels) {
      if (factor == study.scheduler_factor() && !level.own_runtime) continue;
      with_place([&] { return level.place; }, [&] { add(level.text, built_in); });
    }
  };
  add_levels(Study::kPlatform, presets());
  add_levels(Study::kWorkload, workloads());
  if (study.factors[Study::kFirstVaried].is_runtime) add_levels(Study::kFirstVaried, built_in_runtimes());
  add_levels(study.scheduler_factor(), built_in_runtimes());
  add_plugins();
}

Inputs::Inputs(const RunSet& runs) {
  for (std::size_t configuration = 0; configuration < runs.configurations; ++configuration) {
    const RunRequest request = runs.request_of(configuration);
    add(request.platform, presets());
    add(request.workload, workloads());
    add(request.runtime, built_in_runtimes());
  }
  add_plugins();
}

void Inputs::add_plugins() {
  for (const LoadedPlugin& plugin : loaded_plugins()) {
    if (plugin.path.empty()) {
      // Nothing shows whether a Python class, or what it calls, has changed. So its runs are never reused.
      std::random_device random;
      plugin_code_ += fmt::format("{} {} ", random(), random());
    } else {
      plugin_code_ += (files_[plugin.path] = {sha256_of_file(plugin.path), stamp_of_file(plugin.path)}).sha256;
    }
    has_plugin_evictions_ |= !plugin.evictions.empty();
  }
}

Outputs Inputs::outputs_beside(std::vector<std::string> others, bool force) const {
  for (const auto& file : files_) others.push_back(file.first);
  return {others, force};
}

std::string Inputs::key_of(const RunRequest& request) const {
  const Versions build = versions();
  std::vector<std::string> parts{build.source_sha256, build.simgrid,    request.engine == "simgrid" ? "" : build.starpu,
                                 request.scheduler,   request.eviction, request.engine,
                                 request.noise};
  for (const std::string& source : {request.platform, request.workload, request.runtime}) {
    const auto file = files_.find(parse_spec(source).name);
    parts.insert(parts.end(), {source, file == files_.end() ? "" : file->second.sha256});
  }
  parts.insert(parts.end(), request.overrides.begin(), request.overrides.end());
  for (const auto& [part, factor] : request.deviations) parts.push_back(fmt::format("{} x{}", part, factor));
  // An eviction policy may also be named by a scheduler or by the platform.
  if (has_plugin_evictions_ || scheduler_origin(request.scheduler) != "dagcast") parts.push_back(plugin_code_);
  return sha256_of(join(parts, std::string_view("\0", 1)));
}

void Inputs::require_unchanged(const RunRequest& request) const {
  std::vector<std::string> sources{request.platform, request.workload, request.runtime};
  // Only the other engines load the plug-ins again.
  if (request.engine != "simgrid") std::ranges::copy(plugin_paths(), std::back_inserter(sources));
  for (const std::string& source : sources) {
    const auto file = files_.find(parse_spec(source).name);
    if (file != files_.end() && describe(file->first, stamp_of_file) != file->second.stamp)
      reject("{} changed while the study ran; run the study again", file->first);
  }
}

}  // namespace dagcast
