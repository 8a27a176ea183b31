#pragma once

#include <string>

#include "core/error.hpp"
#include "core/graph/task_graph.hpp"
#include "core/text.hpp"

namespace dagcast {

/// How samples and lists name a call: "gemm fp32 960x960x960".
inline std::string kernel_key(const Operation& operation) {
  return fmt::format("{} {} {}", operation.kernel, precision_name(operation.precision), format_shape(operation.shape));
}

inline Operation parse_kernel_key(const std::string& key) {
  const std::vector<std::string> words = split(key, ' ');
  const KernelInfo* kernel = words.size() == 3 ? find_kernel(words[0]) : nullptr;
  if (kernel == nullptr) reject("{} is not a built-in kernel, a precision and a shape", quote(key));
  Operation operation{words[0], parse_shape(words[2]), parse_precision(words[1])};
  operation.work = kernel_work(*kernel, operation.shape, operation.precision);
  return operation;
}

}  // namespace dagcast
