#include "sim/hosting/plugins.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "core/io/files.hpp"
#include "core/registry.hpp"
#include "schedulers/plugin.hpp"
#include "schedulers/registry.hpp"
#include "schedulers/starpu_names.hpp"
#include "sim/hosting/guarded_policies.hpp"

namespace dagcast {
namespace {

std::vector<LoadedPlugin> the_plugins;

template <class Info>
void check_name(const Info& info, const std::vector<Info>& known, std::string_view kind) {
  if (info.name.empty() || info.name.find_first_of(":/") != std::string::npos || printable(info.name) != info.name ||
      trim(info.name) != info.name)
    reject("{} cannot be the name of a policy: it is one line of text, without a colon or a slash", quote(info.name));
  if (find_named(known, info.name) != nullptr) reject("there is already {} called {}", kind, quote(info.name));
}

template <class Function>
Function* entry_point(void* library, const char* name) {
  void* const address = dlsym(library, name);
  if (address == nullptr) reject("this library is no plug-in of dagcast: it lacks DAGCAST_PLUGIN(plugin) {{ ... }}");
  return reinterpret_cast<Function*>(address);
}

void load(const std::string& path) {
  // Binding lazily lets a plug-in of another version load far enough to say so.
  void* const library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr)
    reject("cannot load it: {}. A plug-in is a shared library, built against this dagcast", dlerror());
  const std::string_view interface = entry_point<const char*()>(library, "dagcast_plugin_interface")();
  if (interface != DAGCAST_PLUGIN_INTERFACE) {
    reject("it was built for interface version {}, but this dagcast has {}; build it again", quote(interface),
           quote(DAGCAST_PLUGIN_INTERFACE));
  }
  if (entry_point<std::size_t()>(library, "dagcast_plugin_layout")() != kPluginLayout)
    reject("it was built with another C++ standard library, or with that library's debug mode");

  Plugin plugin;
  const auto add_policies = entry_point<void(Plugin&)>(library, "dagcast_plugin_policies");
  try {
    add_policies(plugin);
  } catch (...) {
    reject("it failed as it loaded: {}", describe_current_exception());
  }
  if (plugin.schedulers.empty() && plugin.evictions.empty()) reject("it adds no policy");
  adopt_plugin(plugin, path);
}

}  // namespace

const std::vector<LoadedPlugin>& loaded_plugins() { return the_plugins; }

std::vector<std::string> plugin_paths() {
  std::vector<std::string> paths;
  for (const LoadedPlugin& plugin : the_plugins) {
    if (!plugin.path.empty()) paths.push_back(plugin.path);
  }
  return paths;
}

void load_plugins(const std::vector<std::string>& paths) {
  for (const std::string& typed : paths) {
    if (!path_exists(typed)) reject("--plugin {}: no such file", typed);
    const std::string path = std::filesystem::canonical(typed);
    if (std::ranges::count(the_plugins, path, &LoadedPlugin::path) == 0)
      with_place([&] { return "--plugin " + typed; }, [&] { load(path); });
  }
}

void adopt_plugin(const Plugin& plugin, const std::string& path) {
  for (const SchedulerInfo& scheduler : plugin.schedulers) {
    check_name(scheduler, schedulers(), "a scheduler");
    // On the other engines that name would run StarPU's code.
    if (starpu::knows_scheduler(scheduler.name)) reject("StarPU has a scheduler called {}", quote(scheduler.name));
    if (find_named(scheduler.options, "code") != nullptr) reject("{}: the option 'code' is reserved", scheduler.name);
    register_policy(guarded(scheduler));
  }
  for (const EvictionInfo& eviction : plugin.evictions) {
    check_name(eviction, eviction_policies(), "an eviction policy");
    register_policy(guarded(eviction));
  }
  the_plugins.push_back({path, names_of(plugin.schedulers), names_of(plugin.evictions)});
}

std::string scheduler_origin(const std::string& scheduler) {
  const std::string name = parse_spec(scheduler).name;
  for (const LoadedPlugin& plugin : the_plugins) {
    if (std::ranges::count(plugin.schedulers, name) > 0) return plugin.path.empty() ? "python" : "plugin";
  }
  return "dagcast";
}

}  // namespace dagcast
