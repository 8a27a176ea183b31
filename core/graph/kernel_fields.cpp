#include "core/graph/kernel_fields.hpp"

#include "core/units.hpp"

namespace dagcast {
namespace {

// The key names the unit, so a plain number is as clear as "2GFLOP".
template <class Parser>
void read_count(const Field& entry, std::string_view key, double& count, Parser parse_with_unit) {
  entry.read(key, count, [&](const std::string& text) {
    if (text.find_first_not_of("0123456789.eE+") == std::string::npos) return parse_number(text);
    return static_cast<double>(parse_with_unit(text));
  });
}

}  // namespace

Operation read_kernel_call(const Field& entry, const std::string& kernel) {
  Operation call{.kernel = kernel};
  entry.read("precision", call.precision, parse_precision);
  entry.read("shape", call.shape, parse_shape);
  const KernelInfo* info = find_kernel(kernel);
  if (info != nullptr && !call.shape.empty()) {
    call.work = entry.require("shape").parse(
        [&](std::string_view /*text*/) { return kernel_work(*info, call.shape, call.precision); });
  }
  if (entry.find("flops") || entry.find("bytes")) {
    call.work = call.work.value_or(Work{});
    read_count(entry, "flops", call.work->flops, parse_flops);
    read_count(entry, "bytes", call.work->bytes, parse_bytes);
  }
  return call;
}

}  // namespace dagcast
