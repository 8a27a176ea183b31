#include "core/io/yaml.hpp"

#include <yaml-cpp/emitter.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>
#include <istream>
#include <map>

#include "core/io/parsers.hpp"
#include "core/text.hpp"

namespace dagcast {
namespace {

using Kind = Tree::Kind;

// Aliases may add a fixed amount plus this many times the file's own size, which stops exponential expansion.
constexpr std::size_t kAliasBaseBytes = std::size_t{64} << 20;
constexpr std::size_t kAliasBytesPerFileByte = 100;
constexpr std::size_t kLargestAliasBytes = std::size_t{16} << 20;

// Web pages and word processors indent with it.
constexpr std::string_view kNoBreakSpace = "\u00a0";
constexpr std::string_view kNoBreakCause = "there is a no-break space (U+00A0) where YAML needs a plain one";

bool has_misplaced_space(std::string_view text) {
  return text.starts_with(kNoBreakSpace) || text.starts_with("-\u00a0") || text.find(":\u00a0") != std::string::npos;
}

// The library's own words seldom point at these two.
[[noreturn]] void explain(const YAML::Exception& error, std::string_view text, const TreeBuilder& builder) {
  for (int line = 0; line <= error.mark.line && !text.empty(); ++line) {
    const std::string_view own = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), own.size() + 1));
    if (has_misplaced_space(trim(own.substr(0, own.find('#'))))) builder.fail(line + 1, kNoBreakCause);
    if (line == error.mark.line && own.substr(0, own.find_first_not_of(" \t")).find('\t') != std::string::npos)
      builder.fail(line + 1, "not valid YAML: it is indented with a tab; use spaces");
  }
  builder.fail(error.mark.line + 1, "not valid YAML: " + error.msg);
}

std::size_t footprint_bytes(const Tree& node) {
  std::size_t bytes = sizeof(Tree) + node.key.size() + node.scalar.size();
  for (const Tree& child : node.children) bytes += footprint_bytes(child);
  return bytes;
}

/// Feeds yaml-cpp, within what it can take.
class YamlInput final : public std::streambuf {
 public:
  YamlInput(const TextStream& text, const TreeBuilder& builder)
      : text_(text),
        builder_(builder),
        unread_(text.head),
        is_utf16_(text.head.substr(0, 4).find('\0') != std::string::npos) {}

  std::size_t bytes_read() const { return bytes_read_; }
  void note_event(int line) {
    line_ = line;
    unclosed_brackets_ = 0;
  }

 private:
  int_type underflow() override {
    constexpr std::size_t kBlockBytes = 1 << 16;
    if (unread_.empty() && text_.read_more) unread_ = text_.read_more();
    if (unread_.empty()) return traits_type::eof();
    // The mark keeps it from holding every token of a document in braces, in case the whole were a key.
    block_ = bytes_read_ == 0 && trim(unread_).starts_with('{') ? "--- " : "";
    for (const char byte : unread_.substr(0, kBlockBytes)) take(byte);
    unread_.remove_prefix(std::min(kBlockBytes, unread_.size()));
    // It counts bytes in an int, and holds every open bracket's tokens before it reports the first.
    bytes_read_ += block_.size();
    if (bytes_read_ > INT32_MAX) builder_.fail(line_, "the file is above the limit of 2 GiB");
    if (unclosed_brackets_ > std::int64_t{2 * kBlockBytes}) builder_.fail(line_, "the nesting is above the limit");
    setg(block_.data(), block_.data(), block_.data() + block_.size());
    return block_.empty() ? underflow() : traits_type::to_int_type(block_.front());
  }

  // It does not know a lone carriage return as the end of a line.
  void take(char byte) {
    const bool follows_return = std::exchange(follows_return_, byte == '\r' && !is_utf16_);
    if (byte != '\n' || !follows_return) block_ += follows_return_ ? '\n' : byte;
    unclosed_brackets_ += static_cast<int>(byte == '[' || byte == '{') - static_cast<int>(byte == ']' || byte == '}');
  }

  const TextStream& text_;
  const TreeBuilder& builder_;
  std::string_view unread_;
  bool is_utf16_;
  std::string block_;
  std::size_t bytes_read_ = 0;
  std::int64_t unclosed_brackets_ = 0;  // since the latest event
  int line_ = 1;
  bool follows_return_ = false;
};

/// Passes yaml-cpp's events on, with aliases expanded.
class YamlEvents final : public YAML::EventHandler {
 public:
  YamlEvents(YamlInput& input, TreeBuilder& builder) : input_(input), builder_(builder) {}

  void OnDocumentStart(const YAML::Mark& /*mark*/) override { anchors_.clear(); }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    keep(anchor, builder_.add_leaf(Kind::null, "", line_of(mark)));
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const int line = line_of(mark);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) builder_.fail(line, "an alias is used inside its own anchor");
    if (charge(found->second) > kLargestAliasBytes)
      builder_.fail(line, "aliases expand to more than the limit of 16 MiB for one of them");
    if (builder_.expects_key() && found->second.kind == Kind::scalar)
      return builder_.add_key(found->second.scalar, line);
    builder_.add_copy(found->second);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const int line = line_of(mark);
    const bool is_unquoted = tag == "?";
    if (is_unquoted && has_misplaced_space(value)) builder_.fail(line, kNoBreakCause);
    if (!builder_.expects_key()) return keep(anchor, builder_.add_leaf(Kind::scalar, value, line));
    builder_.add_key(value, line);
    if (anchor != YAML::NullAnchor) keep(anchor, {.kind = Kind::scalar, .line = line, .scalar = value});
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value /*style*/) override {
    open(Kind::list, mark, anchor);
  }
  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open(Kind::map, mark, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  int line_of(const YAML::Mark& mark) {
    input_.note_event(mark.line + 1);
    return mark.line + 1;
  }

  void open(Kind kind, const YAML::Mark& mark, YAML::anchor_t anchor) {
    builder_.open(kind, line_of(mark), anchor != YAML::NullAnchor);
    open_anchors_.push_back(anchor);
  }

  void close() {
    keep(open_anchors_.back(), builder_.close());
    open_anchors_.pop_back();
  }

  void keep(YAML::anchor_t anchor, const Tree& value) {
    if (anchor == YAML::NullAnchor) return;
    charge(value);
    anchors_[anchor] = value;
  }

  std::size_t charge(const Tree& value) {
    const std::size_t bytes = footprint_bytes(value);
    copied_bytes_ += bytes;
    if (copied_bytes_ > kAliasBaseBytes + kAliasBytesPerFileByte * input_.bytes_read())
      builder_.fail(value.line, "aliases expand to more than 100 times the size of the file");
    return bytes;
  }

  YamlInput& input_;
  TreeBuilder& builder_;
  std::vector<YAML::anchor_t> open_anchors_;
  std::map<YAML::anchor_t, Tree> anchors_;
  std::size_t copied_bytes_ = 0;
};

}  // namespace

void read_yaml(const TextStream& text, TreeBuilder& builder) {
  // yaml-cpp reports empty documents for ever after some stray characters.
  constexpr int kMaxDocuments = 16;
  YamlInput input(text, builder);
  std::istream in(&input);
  in.exceptions(std::ios::badbit);
  YamlEvents events(input, builder);
  try {
    YAML::Parser parser(in);
    for (int documents = 0; parser.HandleNextDocument(events); ++documents) {
      if (documents == kMaxDocuments) builder.fail(1, "not valid YAML: there is a stray character at the top level");
    }
  } catch (const YAML::Exception& error) {
    explain(error, text.head, builder);
  }
}

Tree parse_yaml(const std::string& text, const std::string& origin) {
  TreeBuilder builder(origin, {});
  read_yaml({text}, builder);
  return builder.take_root();
}

std::string yaml_string(std::string_view text) {
  // Most names need no quotes, and an emitter is slow to make.
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.' || c == '(' || c == ')';
  };
  if (!text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 && lower_case(text) != "null" &&
      std::ranges::all_of(text, is_plain))
    return std::string(text);
  YAML::Emitter out;
  // Inside a flow sequence the emitter also quotes commas and brackets.
  out << YAML::Flow << YAML::BeginSeq << std::string(text) << YAML::EndSeq;
  return {out.c_str() + 1, out.size() - 2};
}

}  // namespace dagcast
