#include "core/yaml_packing.hpp"

namespace dagcast {
namespace {

// Seven bits a byte, the lowest first.
void put_number(std::string& bytes, std::size_t number) {
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  bytes += static_cast<char>(number);
}

std::size_t take_number(std::string_view& bytes) {
  const auto byte = static_cast<unsigned char>(bytes.front());
  bytes.remove_prefix(1);
  return byte < 0x80 ? byte : (byte & 0x7f) | take_number(bytes) << 7;
}

void put_node(std::string& bytes, const YamlNode& node) {
  put_number(bytes, node.children.size() << 2 | static_cast<std::size_t>(node.kind));
  put_number(bytes, node.line);
  for (const std::string* text : {&node.key, &node.scalar}) {
    put_number(bytes, text->size());
    bytes += *text;
  }
  for (const YamlNode& child : node.children) put_node(bytes, child);
}

void take_node(std::string_view& bytes, YamlNode& node) {
  const std::size_t count_and_kind = take_number(bytes);
  node.kind = static_cast<YamlNode::Kind>(count_and_kind & 3);
  node.line = static_cast<int>(take_number(bytes));
  for (std::string* text : {&node.key, &node.scalar}) {
    const std::size_t size = take_number(bytes);
    *text = bytes.substr(0, size);
    bytes.remove_prefix(size);
  }
  node.children.resize(count_and_kind >> 2, {.origin = node.origin});
  for (YamlNode& child : node.children) take_node(bytes, child);
}

}  // namespace

void pack(YamlNode& node) {
  std::string bytes;
  put_node(bytes, node);
  bytes.shrink_to_fit();
  node = {.kind = YamlNode::Kind::packed, .line = node.line, .scalar = std::move(bytes), .origin = node.origin};
}

YamlNode unpacked(const YamlNode& node) {
  YamlNode whole{.origin = node.origin};
  std::string_view bytes = node.scalar;
  take_node(bytes, whole);
  return whole;
}

}  // namespace dagcast
