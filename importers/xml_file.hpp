#pragma once

#include <algorithm>
#include <pugixml.hpp>

#include "core/error.hpp"
#include "core/io/files.hpp"
#include "importers/nesting.hpp"

namespace dagcast {

/// An XML document whose complaints name the file and the line.
class XmlFile {
 public:
  explicit XmlFile(std::string path) : path_(std::move(path)), text_(read_file(path_)) {
    const pugi::xml_parse_result parsed = document_.load_buffer(text_.data(), text_.size());
    if (!parsed) reject("{}: not valid XML: {}", place(parsed.offset), parsed.description());
    if (DepthCheck check; !document_.traverse(check))
      reject("{}: nesting is above the limit of {}", place(check.last.offset_debug()), kMaxNesting);
  }

  pugi::xml_node root(const char* name) const { return document_.child(name); }

  std::string place(std::ptrdiff_t offset) const {
    const auto end = text_.begin() + std::clamp<std::ptrdiff_t>(offset, 0, std::ssize(text_));
    return fmt::format("{}:{}", path_, 1 + std::count(text_.begin(), end, '\n'));
  }

  template <class Parser>
  auto parse(pugi::xml_node node, const char* attribute, Parser parser, std::string_view implied_unit = "") const {
    return with_place([&] { return fmt::format("{}: {}", place(node.offset_debug()), attribute); },
                      [&] { return parser(node.attribute(attribute).value() + std::string(implied_unit)); });
  }

 private:
  struct DepthCheck final : pugi::xml_tree_walker {
    bool for_each(pugi::xml_node& node) override {
      last = node;
      return depth() < kMaxNesting;
    }
    pugi::xml_node last;
  };

  std::string path_;
  std::string text_;
  pugi::xml_document document_;
};

}  // namespace dagcast
