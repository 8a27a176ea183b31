#include "sim/engines/versions.hpp"

#include <fmt/core.h>
#include <simgrid/engine.h>  // version.h needs its macros
#include <simgrid/version.h>

#include "core/text.hpp"

namespace dagcast {

Versions versions() {
  constexpr const char* kSourceHash =
#include "source_hash.inc"
      ;
  int major = 0;
  int minor = 0;
  int patch = 0;
  sg_version_get(&major, &minor, &patch);
  return {DAGCAST_VERSION, kSourceHash, fmt::format("{}.{}.{}", major, minor, patch),
          std::string(trim(DAGCAST_STARPU_BUILDS)), __VERSION__};
}

}  // namespace dagcast
