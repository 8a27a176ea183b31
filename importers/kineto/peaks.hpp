#pragma once

#include <string>

#include "importers/importer.hpp"

namespace dagcast::kineto {

/// Gives the platform's one group, which has its measured rows, the figures for all other kernels. They are those of
/// the GPU of that name, or else what its large kernels show.
void add_peaks(const std::string& device_name, Platform& platform, Imported& report);

}  // namespace dagcast::kineto
