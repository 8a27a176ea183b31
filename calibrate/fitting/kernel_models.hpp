#pragma once

#include <optional>

#include "calibrate/samples.hpp"
#include "platforms/platform.hpp"

namespace dagcast {

struct RowCounts {
  std::size_t added = 0;
  std::size_t replaced = 0;
  std::size_t kept = 0;  // measured again, but the file's own row is as good, or is the user's
};

/// Turns the group's samples into rows. An existing row gives way only if it is from fewer calls.
RowCounts add_kernel_rows(Samples& samples, DeviceGroup& group);

/// How well a kernel's model predicts measured shapes that it is not shown, as relative errors.
struct HeldOutError {
  double median;
  double worst;
};

struct ModelReport {
  std::string group;
  std::string kernel;
  Precision precision;
  std::size_t shapes;
  bool has_fit;
  std::optional<HeldOutError> other_size;   // one row left out, where its layer has more
  std::optional<HeldOutError> other_layer;  // all rows of a layer left out
};

/// Gives a kernel a fit over FLOPs and bytes where that predicts held-out layers better than the curve through its
/// rows.
ModelReport fit_kernel(DeviceGroup& group, const std::string& kernel, Precision precision);

}  // namespace dagcast
