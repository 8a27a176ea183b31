#include <gtest/gtest.h>
#include <map>
#include <nlohmann/json.hpp>

#include "conformance/random_case.hpp"
#include "core/io/document.hpp"
#include "core/io/files.hpp"
#include "core/io/yaml.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

using conformance::RandomCase;

/// The fields of a schema that no document has shown yet.
class UndrawnFields {
 public:
  explicit UndrawnFields(const std::string& kind)
      : schema_(nlohmann::json::parse(read_file(DAGCAST_SOURCE_FOLDER "/schemas/" + kind + ".schema.json"))) {
    list(schema_, "");
  }
  void strike(const Field& value) { strike(value, schema_); }
  std::string names() const {
    std::string text;
    for (const auto& field : undrawn_) text += field.second + " ";
    return text;
  }

 private:
  void list(const nlohmann::json& schema, const std::string& path) {
    if (!schema.is_structured()) return;
    for (const auto& item : schema.items()) {
      if (path.ends_with("/properties") && !item.value().contains("deprecated"))
        undrawn_[&item.value()] = path + "/" + item.key();
      list(item.value(), path + "/" + item.key());
    }
  }
  void strike(const Field& value, const nlohmann::json& schema) {
    if (!schema.is_object()) return;
    if (schema.contains("$ref"))
      strike(value, schema_.at(nlohmann::json::json_pointer(schema["$ref"].get<std::string>().substr(1))));
    for (const char* key : {"anyOf", "oneOf", "allOf"}) {
      if (!schema.contains(key)) continue;
      for (const nlohmann::json& choice : schema[key]) strike(value, choice);
    }
    if (schema.contains("items")) value.for_each_item([&](const Field& item) { strike(item, schema["items"]); });
    for (const Field& entry : value.is_map() ? value.entries() : std::vector<Field>()) {
      if (schema.contains("properties") && schema["properties"].contains(entry.key())) {
        undrawn_.erase(&schema["properties"][entry.key()]);
        strike(entry, schema["properties"][entry.key()]);
      } else if (schema.contains("additionalProperties")) {
        strike(entry, schema["additionalProperties"]);
      }
    }
  }

  nlohmann::json schema_;
  std::map<const nlohmann::json*, std::string> undrawn_;
};

TEST(RandomCases, DrawEveryFieldOfAGraphAndAPlatform) {
  UndrawnFields graph("graph");
  UndrawnFields platform("platform");
  EXPECT_TRUE(mentions(graph.names(), {"pause", "submit_at"}));
  for (std::uint64_t seed = 1; seed <= 600; ++seed) {
    const RandomCase facts(seed, static_cast<RandomCase::Variant>(seed % RandomCase::kVariants));
    graph.strike(Field(parse_yaml("format: 1\n" + facts.graph_text(), "graph")));
    platform.strike(
        Field(parse_document("format: 1\n" + facts.platform_text(), "platform", {DocumentKind::platform}).root));
  }
  EXPECT_EQ(graph.names(), "");
  EXPECT_EQ(platform.names(), "");
}

}  // namespace
}  // namespace dagcast::test
