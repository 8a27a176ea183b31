#pragma once

#include "core/io/field.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

/// A what-if that silently changes nothing would give a plausible wrong answer. Raises InputError for an override in
/// `root` that has no effect on the platform read from it, and adds a warning for one that has less than it seems.
void check_overrides_matter(const Field& root, Platform& platform);

}  // namespace dagcast
