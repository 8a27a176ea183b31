#pragma once

#include <string>
#include <vector>

namespace dagcast {

struct Plugin;

/// Policies from outside the tree. They stay for the life of the process.
struct LoadedPlugin {
  std::string path;  // absolute; empty for Python classes, which only this process has
  std::vector<std::string> schedulers;
  std::vector<std::string> evictions;
};

const std::vector<LoadedPlugin>& loaded_plugins();
/// The files of those that another process can load.
std::vector<std::string> plugin_paths();

/// Skips those that are loaded already. Raises InputError for a file that is no plug-in of this interface.
void load_plugins(const std::vector<std::string>& paths);
/// Registers the policies, each behind a guard. Raises InputError for a name that is taken or cannot be typed.
void adopt_plugin(const Plugin& plugin, const std::string& path);

/// For a scheduler with its options: "dagcast", "plugin" or "python".
std::string scheduler_origin(const std::string& scheduler);

}  // namespace dagcast
