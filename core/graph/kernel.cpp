#include "core/graph/kernel.hpp"

#include <algorithm>
#include <array>

#include "core/registry.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

struct PrecisionInfo {
  std::string_view name;
  Bytes bytes;
};

constexpr std::array kPrecisions{PrecisionInfo{"fp64", 8}, PrecisionInfo{"fp32", 4}, PrecisionInfo{"tf32", 4},
                                 PrecisionInfo{"fp16", 2}, PrecisionInfo{"bf16", 2}, PrecisionInfo{"fp8", 1}};

constexpr std::int64_t kLargestDimension = std::int64_t{1} << 50;
constexpr std::size_t kMostDimensions = 16;

}  // namespace

Precision parse_precision(std::string_view text) {
  return static_cast<Precision>(&require_named(kPrecisions, lower_case(text), "precision") - kPrecisions.data());
}

std::string_view precision_name(Precision precision) {
  return kPrecisions.at(static_cast<std::size_t>(precision)).name;
}

Bytes element_bytes(Precision precision) { return kPrecisions.at(static_cast<std::size_t>(precision)).bytes; }

Shape parse_shape(std::string_view text) {
  constexpr std::string_view kTimesSign = "\u00d7";
  std::string plain = lower_case(text);
  for (std::size_t at = 0; (at = plain.find(kTimesSign, at)) != std::string::npos;) {
    plain.replace(at, kTimesSign.size(), 1, 'x');
  }
  Shape shape;
  for (const std::string& part : split(plain, 'x')) {
    shape.push_back(with_place([&] { return fmt::format("{} is not a shape such as 960x960", quote(text)); },
                               [&] { return parse_integer(part, 1, kLargestDimension); }));
  }
  if (shape.size() > kMostDimensions) reject("a shape has at most {} dimensions", kMostDimensions);
  return shape;
}

std::string format_shape(const Shape& shape) {
  std::vector<std::string> parts;
  for (const std::uint64_t dimension : shape) parts.push_back(std::to_string(dimension));
  return join(parts, "x");
}

double element_count(const Shape& shape) {
  double count = 1;
  for (const std::uint64_t dimension : shape) count *= static_cast<double>(dimension);
  return count;
}

Bytes tensor_bytes(double elements, Precision precision) {
  return checked_bytes(elements * static_cast<double>(element_bytes(precision)));
}

Bytes checked_bytes(double bytes) {
  if (bytes > static_cast<double>(kMaxBytes)) reject("a tensor of {:.3g} bytes is above the limit of 1 PiB", bytes);
  return static_cast<Bytes>(bytes);
}

Shape attention_shape(Shape queries, std::uint64_t keys, std::uint64_t key_heads, bool is_causal) {
  if (keys != queries.at(2) || key_heads != queries.at(1) || is_causal)
    queries.insert(queries.end(), {keys, key_heads, is_causal ? kCausalMask : 1});
  return queries;
}

const KernelInfo* find_kernel(std::string_view name) {
  const std::span<const KernelInfo> catalog = kernel_catalog();
  return find_named(catalog, name);
}

Work kernel_work(const KernelInfo& kernel, const Shape& shape, Precision precision) {
  const auto fits = [&](std::size_t end) {
    return std::ssize(shape) == std::ranges::count(kernel.dimensions.substr(0, end), 'x') + 1;
  };
  if (!fits(kernel.dimensions.size()) && !fits(kernel.dimensions.find('[')) && !fits(kernel.dimensions.rfind('['))) {
    reject("kernel {} takes a shape {}, not {}", kernel.name, kernel.dimensions, quote(format_shape(shape)));
  }
  if (kernel.family == KernelFamily::attention && shape.size() > 4 && shape[6] > kCausalMask)
    reject("the seventh dimension of an attention is 1 for no mask, or {} for a causal one", kCausalMask);
  Work work = kernel.count(std::vector<double>(shape.begin(), shape.end()));
  work.bytes *= static_cast<double>(element_bytes(precision));
  return work;
}

}  // namespace dagcast
