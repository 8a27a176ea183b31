#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/graph/task_graph.hpp"
#include "core/options.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

/// What another tool's files yield.
struct Imported {
  std::optional<Platform> platform;
  std::optional<TaskGraph> graph;
  std::vector<std::string> found;    // what was read
  std::vector<std::string> assumed;  // what the files do not say
  std::vector<std::string> lacking;  // what the user has to supply
};

struct ImporterInfo {
  using Reader = Imported (*)(const std::string& path, const Options& options);

  std::string name;
  std::string summary;
  std::vector<OptionInfo> options;
  /// `head` is the start of the file, unpacked; nothing for a folder.
  bool (*recognises)(const std::string& path, std::string_view head);
  Reader read_workload = nullptr;
  Reader read_platform = nullptr;
};

const std::vector<ImporterInfo>& importers();

/// Null if no importer knows the file or folder.
const ImporterInfo* find_importer(const std::string& path);
/// Raises InputError instead.
const ImporterInfo& require_importer(const std::string& path);

enum class ImportKind { any, workload, platform };

/// Raises InputError if the spec's file or folder holds no such thing.
Imported import_with(const ImporterInfo& importer, const Spec& spec, ImportKind kind);
/// Imports "PATH" or "PATH:option=value", with the importer that knows it.
Imported import_source(const std::string& source, ImportKind kind = ImportKind::any);

inline bool has_text(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace dagcast
