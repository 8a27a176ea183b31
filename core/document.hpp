#pragma once

#include <initializer_list>
#include <string>

#include "core/yaml.hpp"

namespace dagcast {

enum class DocumentKind { platform, task_graph, network, study, runtime };

/// One of our own YAML files, of a known kind and format version.
struct Document {
  DocumentKind kind;
  YamlNode root;
};

/// Raises an InputError that says what the text looks like, unless it is of an `accepted` kind.
Document parse_document(const std::string& text, const std::string& origin,
                        std::initializer_list<DocumentKind> accepted);

}  // namespace dagcast
