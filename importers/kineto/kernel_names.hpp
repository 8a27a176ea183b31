#pragma once

#include <optional>
#include <string>

#include "core/graph/kernel.hpp"

namespace dagcast::kineto {

// What a GPU kernel's whole name tells.

/// Whether it exchanges data with other GPUs, so that a faster GPU would not shorten it.
bool is_communication_kernel(const std::string& name);
/// That of a product's inputs on tensor cores, as cuBLAS, cuDNN and CUTLASS spell it.
std::optional<Precision> tensor_core_precision(const std::string& name);

}  // namespace dagcast::kineto
