#pragma once

#include "core/io/tree_builder.hpp"

namespace dagcast {

/// Text that comes in blocks, each of which lies in a std::string.
struct TextStream {
  std::string_view head;
  /// Gives the next block after the head, and an empty one at the end. Null if the head is all.
  std::function<std::string_view()> read_more = {};
};

/// The text breaks a rule of JSON, and may yet be YAML, which allows comments and much else.
class NotJson : public InputError {
 public:
  using InputError::InputError;
};

bool starts_as_json(const TextStream& text);

void read_json(const TextStream& text, TreeBuilder& builder);
void read_yaml(const TextStream& text, TreeBuilder& builder);

}  // namespace dagcast
