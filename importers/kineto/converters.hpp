#pragma once

#include "importers/importer.hpp"
#include "importers/kineto/profile.hpp"

namespace dagcast::kineto {

Imported as_workload(const std::vector<Profile>& processes);
/// The profile must have its operators.
Imported as_calibration(const std::vector<Profile>& processes);

}  // namespace dagcast::kineto
