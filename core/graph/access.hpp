#pragma once

#include <algorithm>

#include "core/ids.hpp"

namespace dagcast {

enum class AccessMode : std::uint8_t {
  read,
  write,       // the old value is not needed
  update,      // read, then write
  accumulate,  // updates that may run in any order, one at a time
  reduce,      // contributions to private copies, which are merged afterwards
};

/// Which of a real kernel's operands a datum is, or is a part of. Only engines that compute need it.
enum class Role : std::uint8_t {
  unnamed,  // the reads are the inputs, in order, and the rest is the output
  weights,
  weights_gradient,
  optimizer_state,
  labels,
  output,
  output_gradient,
  input,
  input_gradient,  // later inputs and their gradients follow in pairs
};

/// The role of a kernel's `index`th input, or of that input's gradient.
constexpr Role nth(Role first, std::size_t index) {
  return static_cast<Role>(static_cast<std::size_t>(first) + 2 * std::min<std::size_t>(index, 120));
}

struct Access {
  DataId data;
  AccessMode mode;
  Role role = Role::unnamed;

  /// Whether the datum's current value must be brought to the worker.
  bool needs_value() const { return mode != AccessMode::write && mode != AccessMode::reduce; }
};

}  // namespace dagcast
