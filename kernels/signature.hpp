#pragma once

#include <string_view>
#include <vector>

#include "core/graph/task_graph.hpp"

namespace dagcast {

// Tensors have their channels last. Weights hold a row for each filter or output. Tiles are in column order.

/// What an operand must hold for its kernel to behave as in a real run.
struct Fill {
  enum class Kind : std::uint8_t {
    uniform,          // within `limit` of 0
    scale_and_shift,  // the first half near 1, the second near 0
    zeros,
    indices,        // 32-bit integers below `limit`
    diagonal_tile,  // square, and so dominant that it factorises without pivoting
  };

  Kind kind = Kind::uniform;
  double limit = 1;
};

struct OperandSpec {
  Role role;
  std::uint64_t elements;
  bool is_written = false;
  Fill fill = {};
  /// For an operand that a task may take one slice of: the channels of that slice.
  std::uint64_t channels = 0;
  bool is_optional = false;
  bool may_be_output = false;  // the kernel can overwrite this input
};

/// The operands of a built-in kernel; none if it has no real implementation. A bias, which the shape does not tell of,
/// makes weights longer than this.
std::vector<OperandSpec> signature_of(std::string_view kernel, const Shape& shape);

/// One axis of a sliding window.
struct Axis {
  std::int64_t inputs;
  std::int64_t window;
  std::int64_t outputs;
  std::int64_t stride;
  std::int64_t padding;
};

/// A convolution's or a pooling's shape, by name. A shape has no stride or padding, so these are the smallest that
/// give its output.
struct SlidingWindow {
  /// Raises InputError if none does.
  explicit SlidingWindow(const Shape& shape);

  std::int64_t filter_elements() const { return rows.window * columns.window * channels / groups; }
  std::int64_t input_pixels() const { return rows.inputs * columns.inputs; }
  std::int64_t output_pixels() const { return rows.outputs * columns.outputs; }

  std::int64_t samples;
  std::int64_t channels;
  std::int64_t filters;
  std::int64_t groups;
  Axis rows;
  Axis columns;
};

}  // namespace dagcast
