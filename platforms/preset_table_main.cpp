// Writes the entries of a table of Presets, for the build: dagcast-preset-table OUT FILE...

#include <fmt/core.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <span>

#include "core/io/files.hpp"
#include "core/io/yaml.hpp"

namespace dagcast {
namespace {

/// Keeps each value on the line that it has in the YAML, so that messages name the right one.
class JsonWriter {
 public:
  std::string text_of(const Tree& root) && {
    move_to(root.line);
    write(root);
    return std::move(text_);
  }

 private:
  void move_to(int line) {
    for (; line_ < line; ++line_) text_ += '\n';
  }

  void write(const Tree& value) {
    if (value.kind == Tree::Kind::null || value.kind == Tree::Kind::scalar) {
      text_ += value.kind == Tree::Kind::null ? "null" : nlohmann::json(value.scalar).dump();
      return;
    }
    const bool is_map = value.kind == Tree::Kind::map;
    text_ += is_map ? '{' : '[';
    for (const Tree& child : value.children) {
      if (&child != &value.children.front()) text_ += ',';
      move_to(child.line);
      if (is_map) text_ += nlohmann::json(child.key).dump() + ':';
      write(child);
    }
    text_ += is_map ? '}' : ']';
  }

  std::string text_;
  int line_ = 1;
};

void write_table(const std::string& path, std::span<char*> files) {
  std::string table;
  for (const std::filesystem::path file : files) {
    const std::string text = read_file(file);
    table += fmt::format("{{\"{}\", R\"text({})text\", R\"text({})text\"}},\n", file.stem().string(), text,
                         JsonWriter().text_of(parse_yaml(text, file)));
  }
  std::ofstream out;
  out.exceptions(std::ios::failbit | std::ios::badbit);
  out.open(path);
  out << table << std::flush;
}

}  // namespace
}  // namespace dagcast

int main(int argc, char** argv) {
  const std::span<char*> arguments(argv, argc);
  if (arguments.size() < 2) return 2;
  try {
    dagcast::write_table(arguments[1], arguments.subspan(2));
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
    return 1;
  }
}
