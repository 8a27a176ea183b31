#include "platforms/files/presets.hpp"

#include <gtest/gtest.h>

#include "core/io/document.hpp"
#include "core/io/yaml.hpp"

namespace dagcast::test {
namespace {

void list_lines(const Tree& tree, std::vector<int>& lines) {
  lines.push_back(tree.line);
  for (const Tree& child : tree.children) list_lines(child, lines);
}

TEST(Presets, HaveTheSameValuesAndLinesInJsonAsInYaml) {
  for (const auto* table : {&presets(), &built_in_runtimes(), &gpu_models()}) {
    ASSERT_FALSE(table->empty());
    for (const Preset& preset : *table) {
      const Tree written = parse_yaml(std::string(preset.text), "text");
      const Tree made = parse_tree(std::string(preset.json), "json");
      EXPECT_EQ(Field(made).as_yaml(), Field(written).as_yaml()) << preset.name;
      std::array<std::vector<int>, 2> lines;
      list_lines(written, lines[0]);
      list_lines(made, lines[1]);
      EXPECT_EQ(lines[0], lines[1]) << preset.name;
    }
  }
}

}  // namespace
}  // namespace dagcast::test
