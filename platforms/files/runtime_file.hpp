#pragma once

#include <string>

#include "core/io/field.hpp"
#include "platforms/runtime_settings.hpp"

namespace dagcast {

/// Turns a platform's `runtime`, which is a name, a block or nothing, into a block with all that it inherits. Returns
/// what results call it.
std::string expand_runtime(Tree& runtime);

/// What `--runtime` names, as such a block: a built-in runtime, a runtime file, or a file with a `runtime` entry.
Tree load_runtime(const std::string& source);

RuntimeSettings built_in_runtime(const std::string& name);

}  // namespace dagcast
