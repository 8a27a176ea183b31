#pragma once

#include <string>

#include "core/io/tree.hpp"

namespace dagcast {

/// Aliases and `<<` merges are expanded. Raises InputError on bad syntax or a key given twice.
Tree parse_yaml(const std::string& text, const std::string& origin);

/// Text as a YAML scalar that reads back unchanged.
std::string yaml_string(std::string_view text);

}  // namespace dagcast
