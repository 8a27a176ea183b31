#include "core/io/tree_builder.hpp"

#include <set>

#include "core/text.hpp"

namespace dagcast {

namespace {

using Kind = Tree::Kind;

constexpr std::size_t kMaxDepth = 64;
constexpr std::string_view kMergeKey = "<<";

}  // namespace

TreeBuilder::TreeBuilder(const std::string& origin, ItemReader reader)
    : origin_(std::make_shared<const std::string>(origin)),
      reader_(std::move(reader)),
      root_{.line = 1, .origin = origin_} {}

Tree& TreeBuilder::start_root(Kind kind, int line) {
  if (kind == Kind::null) return root_;  // an empty document
  if (root_.kind != Kind::null) fail(line, "a second YAML document starts here; a file holds one");
  root_.kind = kind;
  root_.line = line;
  return root_;
}

void TreeBuilder::hand_over(const Tree& item) {
  if (item.key == kMergeKey) return;
  --open_.back().children;
  if (section_ == Section::tasks) return reader_(Section::tasks, Field(item, "tasks", tasks_++));
  reader_(Section::data, Field(item, datum_path_.assign("data.").append(item.key).c_str()));
}

void TreeBuilder::add_copy(const Tree& value) {
  Tree& copy = start_value(value.kind, value.line);
  copy.scalar = value.scalar;
  copy.children = value.children;
  end_value(copy);
}

void TreeBuilder::open(Kind kind, int line, bool is_kept_whole) {
  if (open_.size() == kMaxDepth) fail(line, fmt::format("nesting is above the limit of {}", kMaxDepth));
  // A file that is cut short can look like this, and the parser then tells more before it is closed.
  const bool is_key = expects_key();
  if (is_key) add_key("", line);
  Tree& value = start_value(kind, line);
  value.scalar.clear();
  if (open_.size() == 1 && reader_ && !is_kept_whole) {
    if (value.key == "data" && kind == Kind::map) section_ = Section::data;
    if (value.key == "tasks" && kind == Kind::list) section_ = Section::tasks;
  }
  open_.push_back({&value, is_key});
}

const Tree& TreeBuilder::close() {
  Tree& value = *open_.back().value;
  if (open_.back().is_key) fail(value.line, "a key must be plain text; put it in quotes");
  value.children.resize(open_.back().children);
  open_.pop_back();
  if (open_.size() == 1) section_.reset();
  if (value.kind == Kind::map) check_keys(value);
  end_value(value);
  return value;
}

void TreeBuilder::check_keys(Tree& map) const {
  // Keys that differ in their length or their first letter need no closer look, and most of a task's do.
  std::uint64_t marks = 0;
  bool needs_look = false;
  for (const Tree& entry : map.children) {
    const std::uint64_t mark = std::uint64_t{1}
                               << ((static_cast<unsigned char>(entry.key[0]) + 3 * entry.key.size()) % 64);
    needs_look |= (marks & mark) != 0 || entry.key[0] == '<';
    marks |= mark;
  }
  if (!needs_look) return;
  std::set<std::string_view> seen;
  for (const Tree& entry : map.children) {
    if (!seen.insert(entry.key).second) fail(entry.line, fmt::format("key {} is given twice", quote(entry.key)));
  }
  if (seen.contains(kMergeKey)) merge_keys(map);
}

void TreeBuilder::merge_keys(Tree& map) const {
  std::set<std::string> seen;
  for (const Tree& entry : map.children) seen.insert(entry.key);
  std::vector<Tree> entries;
  for (Tree& entry : map.children) {
    if (entry.key != kMergeKey) {
      entries.push_back(std::move(entry));
      continue;
    }
    for (const Tree& source : entry.kind == Kind::list ? entry.children : std::vector{entry}) {
      if (source.kind != Kind::map) fail(entry.line, "'<<' needs a map or a list of maps");
      for (const Tree& inherited : source.children) {
        if (seen.insert(inherited.key).second) entries.push_back(inherited);
      }
    }
  }
  map.children = std::move(entries);
}

}  // namespace dagcast
