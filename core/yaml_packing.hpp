#pragma once

#include "core/yaml.hpp"

namespace dagcast {

// A tree takes ten times the memory of its text, which millions of tasks cannot afford.

/// Moves all that is beneath the node into its `scalar`.
void pack(YamlNode& node);
/// The node as it was before.
YamlNode unpacked(const YamlNode& node);

}  // namespace dagcast
