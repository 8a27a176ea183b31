#include "platforms/files/runtime_file.hpp"

#include "core/io/document.hpp"
#include "core/io/files.hpp"
#include "core/registry.hpp"
#include "platforms/files/presets.hpp"

namespace dagcast {
namespace {

Tree read_runtime_file(const std::string& text, const std::string& origin) {
  Tree root = parse_document(text, origin, {DocumentKind::runtime}).root;
  if (Field(root).find("runtime")) {
    root = root.take("runtime");
  } else {
    for (const char* key : {"format", "name", "description", "sources"}) root.take(key);
  }
  expand_runtime(root);
  root.key = "runtime";
  return root;
}

Tree read_built_in_runtime(const std::string& name) {
  return read_runtime_file(std::string(require_named(built_in_runtimes(), name, "runtime").json), "runtime " + name);
}

}  // namespace

std::string expand_runtime(Tree& runtime) {
  if (runtime.kind == Tree::Kind::list)
    Field(runtime, "runtime").fail("give a runtime's name, or 'key: value' entries");
  const bool is_name = runtime.kind == Tree::Kind::scalar;
  const Tree base = is_name ? runtime : runtime.take("base");
  if (is_name) runtime.kind = Tree::Kind::map;
  const bool has_settings = !runtime.children.empty();
  std::string name = "ideal";
  if (base.kind != Tree::Kind::null) {
    const Field field(base, is_name ? "runtime" : "base");
    name = field.text();
    if (name.find_first_of("./") != std::string::npos)
      field.fail("only a built-in runtime can be named here; give a file to --runtime");
    runtime.inherit(field.parse(read_built_in_runtime));
  }
  if (!has_settings) return name;
  return name == "ideal" ? "the platform's own" : name + " with the platform's settings";
}

Tree load_runtime(const std::string& source) {
  if (find_named(built_in_runtimes(), source) != nullptr) return read_built_in_runtime(source);
  if (path_exists(source)) return read_runtime_file(read_file(source), source);
  if (source.find_first_of("./") != std::string::npos) reject("{}: no such runtime file", source);
  throw InputError(unknown_name("runtime", source, names_of(built_in_runtimes())));
}

RuntimeSettings built_in_runtime(const std::string& name) {
  const Tree block = read_built_in_runtime(name);
  RuntimeSettings settings = read_runtime_settings(Field(block));
  settings.name = name;
  return settings;
}

}  // namespace dagcast
