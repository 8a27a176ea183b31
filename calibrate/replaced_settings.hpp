#pragma once

#include <map>
#include <string>

#include "platforms/platform.hpp"

namespace dagcast {

/// The earlier value, by its path, of each setting of the platform file `text` that `after` changes or drops.
std::map<std::string, std::string> replaced_settings(const std::string& text, const Platform& before,
                                                     const Platform& after);

}  // namespace dagcast
