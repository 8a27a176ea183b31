#pragma once

#include "schedulers/runtime.hpp"

namespace dagcast {

/// Workers that are alike and equally close to everything: one device, or the cores of one socket.
struct Site {
  std::vector<WorkerId> workers;
};

std::vector<Site> sites_of(const Runtime& runtime);

}  // namespace dagcast
