#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#include <algorithm>
#include <cstring>

#include "core/io/input_file.hpp"
#include "core/io/parsers.hpp"
#include "core/text.hpp"

namespace dagcast {
namespace {

// A number keeps its digits, since only its field knows what it means.
constexpr unsigned kFlags = rapidjson::kParseNumbersAsStringsFlag;

constexpr char kEnd = '\0';

// NOLINTBEGIN(readability-identifier-naming): RapidJSON chooses these names.
class Characters {
 public:
  using Ch = char;

  explicit Characters(const TextStream& text) : text_(&text) { start(skip_byte_order_mark(text.head)); }

  char Peek() const { return *next_; }
  char Take() {
    const char taken = *next_;
    if (++next_ == end_) [[unlikely]]
      start(read_more(*text_));
    return taken;
  }
  static std::size_t Tell() { return 0; }
  // Only for parsing in place.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*character*/) {}
  static std::size_t PutEnd(char* /*begin*/) { return 0; }

  /// Within a string, up to its next special character or the block's last one.
  std::string_view take_plain_run() {
    const std::string_view run(next_, std::min<std::size_t>(std::strcspn(next_, "\"\\\n"), end_ - 1 - next_));
    next_ += run.size();
    return run;
  }
  // JSON has line ends nowhere else.
  void skip_blanks() {
    while (*next_ <= ' ' && (*next_ == ' ' || *next_ == '\n' || *next_ == '\r' || *next_ == '\t'))
      line_ += Take() == '\n' ? 1 : 0;
  }
  std::string_view upcoming() const { return std::string_view(next_, end_).substr(0, 20); }
  int line() const { return line_; }
  bool has_ended() const { return next_ == &kEnd; }

 private:
  static std::string_view read_more(const TextStream& text) { return text.read_more ? text.read_more() : ""; }
  void start(std::string_view block) {
    if (block.empty()) block = {&kEnd, 1};
    next_ = block.data();
    end_ = next_ + block.size();
  }

  const TextStream* text_;
  const char* next_ = nullptr;
  const char* end_ = nullptr;
  int line_ = 1;
};

// RapidJSON finds this in place of its own.
void SkipWhitespace(Characters& characters) { characters.skip_blanks(); }

class JsonEvents {
 public:
  JsonEvents(const Characters& characters, TreeBuilder& builder) : characters_(characters), builder_(builder) {}

  bool Null() { return leaf(Kind::null, ""); }
  bool Bool(bool value) { return leaf(Kind::scalar, value ? "true" : "false"); }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) { return leaf(Kind::scalar, {text, size}); }
  bool RawNumber(const char* text, rapidjson::SizeType size, bool copy) { return String(text, size, copy); }
  // Numbers come raw, so none of these is called.
  static bool Int(int /*value*/) { return false; }
  static bool Uint(unsigned /*value*/) { return false; }
  static bool Int64(std::int64_t /*value*/) { return false; }
  static bool Uint64(std::uint64_t /*value*/) { return false; }
  static bool Double(double /*value*/) { return false; }
  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    builder_.add_key({text, size}, characters_.line());
    return true;
  }
  bool StartObject() { return open(Kind::map); }
  bool StartArray() { return open(Kind::list); }
  bool EndObject(rapidjson::SizeType /*size*/) { return close(); }
  bool EndArray(rapidjson::SizeType /*size*/) { return close(); }

 private:
  using Kind = Tree::Kind;

  bool leaf(Kind kind, std::string_view text) {
    builder_.add_leaf(kind, text, characters_.line());
    return true;
  }
  bool open(Kind kind) {
    builder_.open(kind, characters_.line());
    return true;
  }
  bool close() {
    builder_.close();
    return true;
  }

  const Characters& characters_;
  TreeBuilder& builder_;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace
}  // namespace dagcast

// RapidJSON has this short cut for each of its own streams.
template <>
template <>
// NOLINTNEXTLINE(readability-identifier-naming): RapidJSON chooses the name.
inline void rapidjson::Reader::ScanCopyUnescapedString(dagcast::Characters& in, StackStream<char>& out) {
  const std::string_view run = in.take_plain_run();
  if (!run.empty()) run.copy(static_cast<char*>(out.Push(run.size())), run.size());
}

namespace dagcast {

bool starts_as_json(const TextStream& text) {
  const std::string_view head = trim(skip_byte_order_mark(text.head));
  return head.starts_with('{') && trim(head.substr(1)).starts_with('"');
}

void read_json(const TextStream& text, TreeBuilder& builder) {
  Characters characters(text);
  JsonEvents events(characters, builder);
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(characters, events);
  if (characters.has_ended() && result.IsError()) builder.fail(characters.line(), "the JSON is cut short");
  if (characters.has_ended()) return;
  throw NotJson(fmt::format("{}:{}: not valid JSON just before {}: {}", builder.origin(), characters.line(),
                            quote(characters.upcoming()),
                            result.IsError() ? GetParseError_En(result.Code()) : "it holds a zero byte"));
}

}  // namespace dagcast
