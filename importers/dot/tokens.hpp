#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace dagcast::dot {

/// The words and marks of DOT text, without its comments. Faults are InputErrors that begin with the origin and the
/// line.
class Tokens {
 public:
  Tokens(std::string_view text, std::string origin);

  /// A mark such as "->", or a keyword in lower case. The end of the text is "".
  bool is_at(std::string_view symbol) const { return !is_at_name() && token_ == symbol; }
  bool is_at_name() const { return kind_ != Kind::symbol; }
  /// Passes the symbol if it is next.
  bool accept(std::string_view symbol);
  void expect(std::string_view symbol);
  std::string take_name(std::string_view what);
  /// Also takes a word such as 1e9, which Graphviz wants in quotes.
  std::string take_value();

  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_for_want_of(std::string_view what) const;

 private:
  /// A glued one, such as 2nd or task-1, is several names to Graphviz and one to whoever wrote it.
  enum class Kind : std::uint8_t { symbol, name, glued };

  void advance();
  void skip_blanks();
  void read_quoted();
  void read_html();
  void read_word();
  bool is_at_number() const;
  void read_number();
  void read_glued();
  char peek(std::size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

  std::string_view text_;
  std::string origin_;
  std::size_t at_ = 0;
  std::size_t token_at_ = 0;
  Kind kind_ = Kind::symbol;
  std::string token_;
};

}  // namespace dagcast::dot
