#include "importers/dot/tokens.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"

namespace dagcast::dot {
namespace {

constexpr std::array<std::string_view, 6> kKeywords{"digraph", "edge", "graph", "node", "strict", "subgraph"};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
// Every byte beyond ASCII counts as one.
bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

}  // namespace

Tokens::Tokens(std::string_view text, std::string origin) : text_(text), origin_(std::move(origin)) { advance(); }

bool Tokens::accept(std::string_view symbol) {
  if (!is_at(symbol)) return false;
  advance();
  return true;
}

void Tokens::expect(std::string_view symbol) {
  if (!accept(symbol)) fail_for_want_of(quote(symbol));
}

std::string Tokens::take_name(std::string_view what) {
  if (kind_ == Kind::glued)
    fail(fmt::format("Graphviz reads {} as several names; put it in double quotes", quote(token_)));
  if (!is_at_name()) fail_for_want_of(what);
  std::string name = std::move(token_);
  advance();
  return name;
}

std::string Tokens::take_value() {
  if (is_at_name()) kind_ = Kind::name;
  return take_name("a value");
}

void Tokens::fail(std::string_view cause) const {
  reject("{}: line {}: {}", origin_, 1 + std::ranges::count(text_.substr(0, token_at_), '\n'), cause);
}

void Tokens::fail_for_want_of(std::string_view what) const {
  fail(
      fmt::format("not valid DOT: expected {}, but found {}", what, is_at("") ? "the end of the file" : quote(token_)));
}

void Tokens::advance() {
  skip_blanks();
  token_at_ = at_;
  token_.clear();
  kind_ = Kind::name;
  if (peek() == '"' || peek() == '<') {
    peek() == '"' ? read_quoted() : read_html();
    for (skip_blanks(); peek() == '+'; skip_blanks()) {
      ++at_;
      skip_blanks();
      if (peek() != '"' && peek() != '<') fail("not valid DOT: '+' joins only strings in double quotes");
      peek() == '"' ? read_quoted() : read_html();
    }
  } else if (is_letter(peek())) {
    read_word();
  } else if (is_at_number()) {
    read_number();
  } else {
    kind_ = Kind::symbol;
    if (peek() == '-' && (peek(1) == '>' || peek(1) == '-')) token_ += text_[at_++];
    if (at_ < text_.size()) token_ += text_[at_++];
  }
}

void Tokens::skip_blanks() {
  for (;;) {
    at_ = std::min(text_.size(), text_.find_first_not_of(" \t\r\n\f\v", at_));
    const std::string_view rest = text_.substr(at_);
    if (rest.starts_with('#') || rest.starts_with("//")) {
      at_ = std::min(text_.size(), text_.find_first_of("\r\n", at_));
    } else if (rest.starts_with("/*")) {
      token_at_ = at_;
      const std::size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos) fail("not valid DOT: this comment is never closed");
      at_ += end + 2;
    } else {
      return;
    }
  }
}

// A backslash escapes a quote or the end of a line, and is otherwise itself.
void Tokens::read_quoted() {
  for (++at_; peek() != '"'; ++at_) {
    if (at_ >= text_.size()) fail("not valid DOT: this quote is never closed");
    if (peek() != '\\') {
      token_ += peek();
    } else if (peek(1) == '\n' || (peek(1) == '\r' && peek(2) == '\n')) {
      at_ += peek(1) == '\n' ? 1 : 2;
    } else {
      if (peek(1) != '"') token_ += '\\';
      if (peek(1) == '"' || peek(1) == '\\') token_ += text_[++at_];
    }
  }
  ++at_;
}

void Tokens::read_html() {
  const std::size_t start = ++at_;
  for (std::size_t depth = 1; depth > 0; ++at_) {
    if (at_ >= text_.size()) fail("not valid DOT: this '<' is never closed");
    if (peek() == '<') ++depth;
    if (peek() == '>') --depth;
  }
  token_ += text_.substr(start, at_ - 1 - start);
}

void Tokens::read_word() {
  while (is_letter(peek()) || is_digit(peek())) token_ += text_[at_++];
  if (is_at_number()) return read_glued();
  if (std::ranges::count(kKeywords, lower_case(token_)) == 0) return;
  kind_ = Kind::symbol;
  token_ = lower_case(token_);
}

bool Tokens::is_at_number() const {
  const std::size_t sign = peek() == '-' ? 1 : 0;
  return is_digit(peek(sign)) || (peek(sign) == '.' && is_digit(peek(sign + 1)));
}

void Tokens::read_number() {
  token_ += text_[at_++];
  while (is_digit(peek()) || (peek() == '.' && token_.find('.') == std::string::npos)) token_ += text_[at_++];
  if (is_letter(peek()) || peek() == '.' || is_at_number()) read_glued();
}

void Tokens::read_glued() {
  kind_ = Kind::glued;
  const auto is_at_sign = [&] { return (peek() == '+' || peek() == '-') && is_digit(peek(1)); };
  while (is_digit(peek()) || is_letter(peek()) || peek() == '.' || is_at_sign() || is_at_number())
    token_ += text_[at_++];
}

}  // namespace dagcast::dot
