#include "core/registry.hpp"

#include <filesystem>

#include "core/io/files.hpp"
#include "core/io/input_file.hpp"
#include "importers/importer.hpp"

// One line per importer; its file defines the function. The first that recognises a file reads it.
#define DAGCAST_IMPORTERS(ENTRY)  \
  ENTRY(onnx_importer)            \
  ENTRY(kineto_importer)          \
  ENTRY(starpu_tasks_importer)    \
  ENTRY(starpu_paje_importer)     \
  ENTRY(starpu_sampling_importer) \
  ENTRY(wfformat_importer)        \
  ENTRY(hugging_face_importer)    \
  ENTRY(nccl_tests_importer)      \
  ENTRY(dot_importer)             \
  ENTRY(hwloc_importer)           \
  ENTRY(simgrid_xml_importer)

namespace dagcast {

DAGCAST_DEFINE_REGISTRY(ImporterInfo, importers, DAGCAST_IMPORTERS)

const ImporterInfo* find_importer(const std::string& path) {
  constexpr std::size_t kHeadBytes = 1 << 18;
  // A pipe cannot be read twice.
  std::error_code ignored;
  std::string head(std::filesystem::is_regular_file(path, ignored) ? kHeadBytes : 0, '\0');
  if (!head.empty()) head.resize(InputFile(path).read(head));
  for (const ImporterInfo& importer : importers()) {
    if (importer.recognises(path, trim(skip_byte_order_mark(head)))) return &importer;
  }
  return nullptr;
}

const ImporterInfo& require_importer(const std::string& path) {
  if (!path_exists(path)) reject("{}: no such file or folder", path);
  if (const ImporterInfo* importer = find_importer(path)) return *importer;
  std::vector<std::string> kinds;
  for (const ImporterInfo& known : importers()) kinds.push_back(known.summary);
  reject("{}: this {} is not of a kind that can be imported: {}", path, is_folder(path) ? "folder" : "file",
         join(kinds, "; "));
}

Imported import_with(const ImporterInfo& importer, const Spec& spec, ImportKind kind) {
  const bool wants_platform =
      kind == ImportKind::platform || (kind == ImportKind::any && importer.read_workload == nullptr);
  const ImporterInfo::Reader read = wants_platform ? importer.read_platform : importer.read_workload;
  if (read == nullptr) {
    reject("{}: this looks like {}, which holds a {} and no {}", spec.name, importer.summary,
           wants_platform ? "workload" : "platform", wants_platform ? "platform" : "workload");
  }
  return read(spec.name, Options(spec, importer.options));
}

Imported import_source(const std::string& source, ImportKind kind) {
  const Spec spec = parse_spec(source);
  return import_with(require_importer(spec.name), spec, kind);
}

}  // namespace dagcast
