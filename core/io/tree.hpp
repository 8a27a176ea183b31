#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace dagcast {

/// A value of a YAML or JSON file, which remembers where it was written, so that every complaint names the file, line
/// and field.
struct Tree {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  int line = 0;     // from 1; 0 for a value from the command line
  std::string key;  // for an entry of a map
  std::string scalar;
  std::vector<Tree> children;
  std::shared_ptr<const std::string> origin;

  /// A map's entry, which is added without a value if it is missing.
  Tree& entry(std::string_view name);
  /// Removes a map's entry, and returns it; without a value if it is missing.
  Tree take(std::string_view name);
  /// Gives a map the entries of `base` that it lacks, at every depth.
  void inherit(const Tree& base);
  /// Wherever the two were written.
  bool has_same_value(const Tree& other) const;
};

/// Applies one "dotted.path=value". The value is YAML; `null` removes the field.
void apply_override(Tree& root, const std::string& assignment);

}  // namespace dagcast
