#include <filesystem>

#include "core/graph/graph_builder.hpp"
#include "core/io/document.hpp"
#include "core/io/files.hpp"
#include "core/io/yaml.hpp"
#include "core/options.hpp"
#include "core/random.hpp"
#include "core/text.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

std::string yaml_error(const std::string& text) {
  return input_error_of([&] { parse_yaml(text, "f.yaml"); });
}

TEST(Yaml, AKeyGivenTwiceIsNamedWithItsLine) {
  EXPECT_TRUE(mentions(yaml_error("a:\n  b: 1\n  c: 2\n  b: 3\n"), {"f.yaml:4", "'b'", "twice"}));
}

TEST(Yaml, EncodingsAndLineEndsDoNotMatter) {
  const std::string utf16(
      "\xff\xfe"
      "a\0:\0 \0x\0\n\0",
      12);
  for (const std::string& text : {std::string("\xef\xbb\xbf"
                                              "a: x\r\nb: y\r\n"),
                                  std::string("---\na: x\n...\n"), std::string("a: x\n---\n"), utf16}) {
    const Tree root = parse_yaml(text, "f.yaml");
    EXPECT_EQ(Field(root).require("a").text(), "x");
  }
}

TEST(Yaml, MergedKeysYieldToExplicitOnes) {
  const Tree root = parse_yaml("base: &b {x: 1, y: 2}\nown: {<<: *b, y: 3}", "f.yaml");
  EXPECT_EQ(Field(root).require("own").require("x").text(), "1");
  EXPECT_EQ(Field(root).require("own").require("y").text(), "3");
}

TEST(Yaml, HostileShapesAreRefused) {
  std::string bomb = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 20; ++i)
    bomb += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  EXPECT_TRUE(mentions(yaml_error(bomb), {"aliases expand"}));
  EXPECT_TRUE(mentions(yaml_error(std::string(500, '[') + std::string(500, ']')), {"nesting"}));
  EXPECT_TRUE(mentions(yaml_error("a: &a [*a]"), {"own anchor"}));
  EXPECT_TRUE(mentions(yaml_error("a: 1\n---\nb: 2"), {"f.yaml:3", "second"}));
  EXPECT_TRUE(mentions(yaml_error(","), {"not valid YAML"}));
}

TEST(Yaml, BracketsInNamesAndCommentsAreNotNesting) {
  std::string text;
  for (int line = 0; line < 2000; ++line) text += "- a[0\n- \"b \\\" [1\" # [\n- 'c [2'\n";
  EXPECT_EQ(parse_yaml(text, "f.yaml").children.size(), 6000);
}

TEST(Document, AStreamedListReadsAsAPlainOneInYamlAndInJson) {
  RandomStream random(1);
  const std::function<std::string(int)> value = [&](int depth) {
    const std::uint32_t kind = random.below(depth == 0 ? 2 : 4);
    if (kind < 2) return kind == 0 ? "null" : '"' + std::string(1 + random.below(300), 'x') + '"';
    std::vector<std::string> items;
    for (std::uint32_t left = random.below(depth == 1 ? 40 : 4); left > 0; --left)
      items.push_back((kind == 2 ? "" : fmt::format("\"k{}\": ", left)) + value(depth - 1));
    return kind == 2 ? "[" + join(items, ",\n  ") + "]" : "{" + join(items, ",\n  ") + "}";
  };
  std::vector<std::string> values(2500);
  std::ranges::generate(values, [&] { return value(3); });
  const std::string json = R"({"format": 1, "tasks": [)" + join(values, ",\n") + "]}";
  ASSERT_GT(json.size(), 1 << 20);  // several blocks
  const ScratchFolder scratch;
  for (const std::string& text : {json, "--- " + json}) {
    const std::string path = scratch.write("f", text);
    const Tree plain = parse_yaml(text, path);
    const std::vector<Field> items = Field(plain).require("tasks").items();
    std::size_t count = 0;
    read_document(path, {DocumentKind::task_graph}, [&](Section /*section*/, const Field& item) {
      EXPECT_EQ(item.line(), items.at(count).line());
      EXPECT_EQ(item.as_yaml(), items.at(count++).as_yaml());
    });
    EXPECT_EQ(count, values.size());
  }
}

TEST(Labels, AnyNameIsSpeltAsItWasRead) {
  GraphBuilder builder;
  for (const char* name : {"a(1,2,3)", "a(1,2,3,4)", "a(01)", "a(0)", "a()", "(7)", "a(1,)", "a(-1)", "a(4294967295)",
                           "a(1)(2)", "a(1)b)", ")"})
    EXPECT_EQ(builder.spell(builder.parse_label(name)), name);
  EXPECT_EQ(builder.parse_label("b(1,2)").stem, builder.parse_label("b(3)").stem);
}

TEST(Yaml, AnyTextSurvivesQuoting) {
  for (const std::string text :
       {"plain", "a, b", "x: y", "#1", "null", "[", "say \"hi\"", "two\nlines", " pad ", "*a", "{b}"}) {
    const Tree root = parse_yaml(fmt::format("a: {0}\nb: [{0}]", yaml_string(text)), "f.yaml");
    EXPECT_EQ(Field(root).require("a").text(), text);
    EXPECT_EQ(Field(root).require("b").items().at(0).text(), text);
  }
}

TEST(Document, AWrongKindOfFileIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases{{"format: 1\ntasks: []", "a task-graph file"},
                                                               {"<?xml version='1.0'?><platform/>", "XML"},
                                                               {"{\"traceEvents\": []}", "profiler trace"},
                                                               {"\x1f\x8b\x08", "gzip"},
                                                               {"digraph G { a -> b }", "DOT"},
                                                               {"# nothing\n", "empty"},
                                                               {"format: 7\ndevices: {}", "format 7"},
                                                               {"devices: {}", "'format: 1' is missing"}};
  for (const auto& one : cases) {
    EXPECT_TRUE(mentions(input_error_of([&] { parse_document(one.first, "f", {DocumentKind::platform}); }),
                         {"looks like", one.second}));
  }
}

TEST(Options, MistakesAreNamed) {
  const auto error = [](const std::string& text) {
    return input_error_of([&] { Options(parse_spec(text), {{"tiles", "4", ""}}).integer("tiles", 1, 9); });
  };
  EXPECT_TRUE(mentions(error("x:tlies=3"), {"'tlies'", "did you mean 'tiles'"}));
  EXPECT_TRUE(mentions(error("x:tiles=3,tiles=4"), {"twice"}));
  EXPECT_TRUE(mentions(error("x:tiles"), {"NAME=VALUE"}));
  EXPECT_TRUE(mentions(error("x:tiles=0"), {"option tiles", "from 1 to 9"}));
}

TEST(Options, AFileNameMayHoldAColon) {
  const ScratchFolder scratch;
  const std::string path = scratch.write("run:a=1.yaml", "");
  EXPECT_EQ(parse_spec(path).name, path);
  EXPECT_EQ(parse_spec(path + ":batch=2").name, path);
}

TEST(Files, AFailedWriteLeavesTheOldFileAlone) {
  const ScratchFolder scratch;
  const std::string path = scratch.write("kept", "old");
  const auto fail_halfway = [](std::ostream& out) {
    out << "new";
    reject("stop");
  };
  EXPECT_THROW(write_file(path, fail_halfway), InputError);
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.path()), {}), 1);
}

}  // namespace
}  // namespace dagcast::test
