#include "platforms/kernel_profile.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

// How a GPU runs products, convolutions, attention and memory-bound kernels. docs/gpus.md has the formulas in words.

namespace dagcast {
namespace {

using Dimensions = std::vector<double>;

struct Tile {
  double rows;
  double columns;
};
constexpr std::array kTiles{Tile{256, 128}, Tile{128, 256}, Tile{128, 128}, Tile{128, 64}, Tile{64, 128},
                            Tile{64, 64},   Tile{64, 32},   Tile{32, 64},   Tile{32, 32},  Tile{16, 64}};
constexpr int kMostSplits = 512;
// Partial sums are written and read again in fp32, but stay in the cache, which is about three times as fast.
constexpr double kBytesPerPartialSum = 2 * 4 / 3.0;
// Tensor cores load 16 bytes at once. NVIDIA's guide to matrix multiplication shows about this share of the speed
// for rows that are not a multiple of that.
constexpr double kAlignmentBytes = 16;
constexpr double kUnalignedSpeed = 0.4;
// To make fp8 of a 16-bit value takes a read to find the scale, then a read and a write.
constexpr double kBytesToQuantise = 5;
constexpr double kBytesToTranspose = 2;
// An estimate for convolutions whose groups are too narrow for tiles, as a share of the fp32 peak and of the bandwidth.
constexpr double kDirectEfficiency = 0.35;
constexpr double kQueriesPerBlock = 64;
// PyTorch's layer norm takes this much longer for a byte in 16 bits than in fp32, in both directions.
constexpr double kScalarWaste = 1.5;
// Half of a row this long has left the multiprocessor's cache by the time that the kernel reads it again.
constexpr double kCachedRowBytes = 16 << 10;

/// `count` products of `rows` x `depth` by `depth` x `columns`.
struct Product {
  double count;
  double rows;
  double columns;
  double depth;
};

class Profiler {
 public:
  Profiler(const DeviceGroup& group, const Operation& operation, const KernelInfo& kernel)
      : group_(group),
        operation_(operation),
        kernel_(kernel),
        d_(operation.shape.begin(), operation.shape.end()),
        peak_flops_per_s_(peak_flops_per_s(group, operation.precision).value()),
        bytes_per_s_(group.memory_bandwidth_bytes_per_s.value()),
        element_bytes_(static_cast<double>(element_bytes(operation.precision))),
        uses_tensor_cores_(has_tensor_cores(group, operation.precision)) {}

  std::optional<KernelProfile> profile() {
    profile_.bytes = operation_.work->bytes;
    // An operation's energy follows the width of the unit that does it.
    const double unit_bytes = group_.peak_flops_per_s.contains(operation_.precision)
                                  ? element_bytes_
                                  : std::max(element_bytes_, uses_tensor_cores_ ? 2.0 : 4.0);
    (kernel_.calls_library() && uses_tensor_cores_ ? profile_.tensor_flops : profile_.flops) =
        operation_.work->flops * (kernel_.calls_library() ? unit_bytes / (uses_tensor_cores_ ? 2 : 4) : 1);
    const bool is_modelled = kernel_.family == KernelFamily::product       ? add_products()
                             : kernel_.family == KernelFamily::convolution ? add_convolution()
                             : kernel_.family == KernelFamily::attention   ? add_attention()
                                                                           : add_stream();
    return is_modelled ? std::optional(profile_) : std::nullopt;
  }

 private:
  void doubt(CostClass source) { profile_.source = std::max(profile_.source, source); }

  // The first that the GPU has. Any but the first of all stands in for another kernel's.
  const KernelModel* find_model(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      const auto model = group_.gpu.kernels.find(name);
      if (model == group_.gpu.kernels.end()) continue;
      if (name != *names.begin()) doubt(CostClass::extrapolated);
      if (model->second.is_borrowed) doubt(CostClass::estimated);
      return &model->second;
    }
    return nullptr;
  }

  const KernelModel* product_model() {
    const Precision precision = operation_.precision;
    if (precision == Precision::fp64 || (precision != Precision::fp32 && !uses_tensor_cores_))
      doubt(CostClass::estimated);
    if (!uses_tensor_cores_) return find_model({"product_fp32"});
    if (precision == Precision::tf32) doubt(CostClass::extrapolated);
    return precision == Precision::fp8 ? find_model({"product_fp8", "product_bf16"}) : find_model({"product_bf16"});
  }

  // The library chooses the tile, and the number of parts into which it splits the depth, that is quickest.
  KernelProfile best_tiling(const KernelModel& model, Product product, double bytes, double speed) const {
    const double units = group_.gpu.multiprocessors;
    const double unit_flops_per_s = peak_flops_per_s_ / units * model.efficiency * speed;
    KernelProfile best{.latency_s = std::numeric_limits<double>::infinity()};
    for (const auto [rows, columns] : kTiles) {
      const double tiles = product.count * std::ceil(product.rows / rows) * std::ceil(product.columns / columns);
      const double starvation = std::max(1.0, model.full_tile * (1 / rows + 1 / columns) / 2);
      for (int splits = 1; splits <= kMostSplits && (splits == 1 || tiles * splits < 8 * units); splits *= 2) {
        const double waves = tiles * splits / units;
        const double paid_waves = std::max(1.0, std::lerp(waves, std::ceil(waves), model.last_wave));
        const double wave_s =
            2 * rows * columns * (product.depth / splits + model.ramp) * starvation / unit_flops_per_s;
        const double partial_sums = splits > 1 ? splits * product.count * product.rows * product.columns : 0;
        const KernelProfile one{.latency_s = model.latency_s + (splits > 1 ? model.split_latency_s : 0),
                                .compute_s = paid_waves * wave_s,
                                .memory_s = bytes / (bytes_per_s_ * model.bandwidth),
                                .serial_memory_s = kBytesPerPartialSum * partial_sums / bytes_per_s_,
                                .empty_s = (paid_waves - waves) * wave_s};
        if (one.time_s(1, 1) < best.time_s(1, 1)) best = one;
      }
    }
    return best;
  }

  void add(const KernelProfile& part) {
    for (const auto time : {&KernelProfile::latency_s, &KernelProfile::compute_s, &KernelProfile::memory_s,
                            &KernelProfile::serial_memory_s, &KernelProfile::empty_s})
      profile_.*time += part.*time;
  }

  std::vector<Product> products() const {
    const std::string_view name = kernel_.name;
    if (name == "matmul_forward") return {{d_[0], d_[1], d_[2], d_[3]}};
    if (name == "matmul_backward") return {{d_[0], d_[1], d_[3], d_[2]}, {d_[0], d_[3], d_[2], d_[1]}};
    const double experts = d_.size() > 3 ? d_[3] : 1;
    const double rows = std::ceil(d_[0] / experts);
    if (name.ends_with("_backward")) return {{experts, rows, d_[2], d_[1]}};
    if (name.ends_with("_weights")) return {{experts, d_[1], d_[2], rows}};
    return {{experts, rows, d_[1], d_[2]}};
  }

  bool add_products() {
    const KernelModel* model = product_model();
    if (model == nullptr) return false;
    const std::vector<Product> parts = products();
    // The two sides of the weights are the lengths of all the operands' rows.
    const std::size_t sides = kernel_.name.starts_with("matmul") ? 2 : 1;
    const auto is_aligned = [&](double side) { return std::fmod(side * element_bytes_, kAlignmentBytes) == 0; };
    const bool is_slow = uses_tensor_cores_ && !(is_aligned(d_[sides]) && is_aligned(d_[sides + 1]));
    if (is_slow) doubt(CostClass::estimated);
    if (operation_.precision == Precision::fp8) add_quantising(parts.front());
    for (const Product product : parts)
      add(best_tiling(*model, product, (profile_.bytes - quantised_bytes_) / static_cast<double>(parts.size()),
                      is_slow ? kUnalignedSpeed : 1));
    return true;
  }

  // The activations stay in 16 bits. A weights' gradient takes both its operands from the other two products, and only
  // transposes them.
  void add_quantising(Product product) {
    const auto [count, rows, columns, depth] = product;
    quantised_bytes_ = count * (kernel_.name.ends_with("_weights") ? kBytesToTranspose * depth * (rows + columns)
                                                                   : kBytesToQuantise * rows * depth);
    profile_.bytes += quantised_bytes_ + count * rows * columns;
    profile_.serial_memory_s += quantised_bytes_ / (bytes_per_s_ * streaming_share());
  }

  double streaming_share() const {
    const auto model = group_.gpu.kernels.find("elementwise");
    return model == group_.gpu.kernels.end() ? group_.bandwidth_efficiency : model->second.bandwidth;
  }

  // As a product whose operands are gathered on the way.
  bool add_convolution() {
    const KernelModel* model = product_model();
    if (model == nullptr) return false;
    const double groups = d_[9];
    const double channels = d_[1] / groups;
    const double filters = d_[4] / groups;
    const double window = d_[5] * d_[6];
    const double inputs = d_[0] * d_[2] * d_[3];
    const double outputs = d_[0] * d_[7] * d_[8];
    Product product{groups, outputs, filters, channels * window};
    if (kernel_.name == "conv_backward") product = {groups, inputs, channels, filters * window * outputs / inputs};
    if (kernel_.name == "conv_weights") product = {groups, filters, channels * window, outputs};

    KernelProfile best = best_tiling(*model, product, profile_.bytes, 1);
    const auto consider = [&](const KernelProfile& other) {
      const bool is_quicker = other.time_s(1, 1) < best.time_s(1, 1);
      if (is_quicker) best = other;
      return is_quicker;
    };
    // Winograd's method pays only without tensor cores.
    const bool suits_winograd = !uses_tensor_cores_ && d_[5] == 3 && d_[6] == 3 && inputs < 2 * outputs && groups == 1;
    const KernelModel* transforms = suits_winograd ? find_model({"winograd"}) : nullptr;
    if (transforms != nullptr) consider(by_winograd(*model, *transforms));
    if (transforms == nullptr) doubt(CostClass::extrapolated);
    const double plain_flops_per_s = group_.peak_flops_per_s.at(Precision::fp32);
    if (groups > 1 && consider({.latency_s = model->latency_s,
                                .compute_s = operation_.work->flops / (plain_flops_per_s * kDirectEfficiency),
                                .memory_s = profile_.bytes / (bytes_per_s_ * kDirectEfficiency)}))
      doubt(CostClass::estimated);
    add(best);
    return true;
  }

  // Each 4x4 patch of the output takes 36 multiplications in place of 144 (Lavin and Gray, 2016). The transformed
  // operands and results are each written and read once.
  KernelProfile by_winograd(const KernelModel& products, const KernelModel& transforms) const {
    constexpr double kPoints = 36;
    const double patches = d_[0] * std::ceil(d_[7] / 4) * std::ceil(d_[8] / 4);
    const double bytes = kPoints * element_bytes_ * (patches * (d_[1] + d_[4]) + d_[1] * d_[4]);
    Product product{kPoints, patches, d_[4], d_[1]};
    if (kernel_.name == "conv_backward") std::swap(product.columns, product.depth);
    if (kernel_.name == "conv_weights") product = {kPoints, d_[4], d_[1], patches};
    KernelProfile profile = best_tiling(products, product, bytes, transforms.efficiency);
    profile.serial_memory_s += (bytes + profile_.bytes) / (bytes_per_s_ * transforms.bandwidth);
    profile.latency_s += transforms.latency_s;
    return profile;
  }

  // Each block takes some queries through the keys that they see. The longest block ends last, and alone.
  bool add_attention() {
    const KernelModel* model = find_model({kernel_.name, kernel_.stand_in});
    if (model == nullptr) return false;
    if (!uses_tensor_cores_ || element_bytes_ != 2) doubt(CostClass::estimated);
    const double queries = d_[2];
    const double all_keys = d_.size() > 4 ? d_[4] : queries;
    const double most_keys = d_.size() > 7 ? std::min(all_keys, d_[7]) : all_keys;
    const double mean_keys = std::min(all_keys, attention_scores(d_) / queries + kQueriesPerBlock / 2);
    const double blocks = d_[0] * d_[1] * std::ceil(queries / kQueriesPerBlock);
    const double units = group_.gpu.multiprocessors;
    const double products = kernel_.name.ends_with("_forward") ? 2 : 5;
    const double key_s =
        2 * products * kQueriesPerBlock * (d_[3] + model->softmax) / (peak_flops_per_s_ / units * model->efficiency);
    profile_.latency_s = model->latency_s;
    profile_.empty_s = (most_keys + model->ramp) * key_s;
    profile_.compute_s = blocks / units * (mean_keys + model->ramp) * key_s + profile_.empty_s;
    profile_.serial_memory_s = model->passes * profile_.bytes / bytes_per_s_;
    return true;
  }

  bool add_stream() {
    const bool is_by_row = kernel_.dimensions == "MxC";
    const bool is_plain = !group_.gpu.kernels.contains(kernel_.name) && kernel_.dimensions == "E" &&
                          kernel_.family == KernelFamily::stream && !group_.gpu.kernels.contains(kernel_.stand_in);
    const KernelModel* model =
        is_plain ? find_model({"elementwise"}) : find_model({kernel_.name, kernel_.stand_in, "elementwise"});
    if (model == nullptr) return false;
    const double row_bytes = is_by_row ? d_[1] * element_bytes_ : 0;
    const double rereading = 1 + model->passes * row_bytes / (row_bytes + kCachedRowBytes);
    const double waste = kernel_.family == KernelFamily::scalar_stream && element_bytes_ < 4 ? kScalarWaste : 1;
    const double plain_s = profile_.bytes * rereading * waste / (bytes_per_s_ * model->bandwidth);
    // What a kernel loses against the memory's own rate is work of the multiprocessors, which follows the clock.
    profile_.memory_s = std::min(plain_s, profile_.bytes / (bytes_per_s_ * streaming_share()));
    profile_.compute_s = std::max(std::pow(std::pow(plain_s, 4) - std::pow(profile_.memory_s, 4), 0.25),
                                  operation_.work->flops / group_.peak_flops_per_s.at(Precision::fp32));
    profile_.latency_s = kernel_.operators * model->latency_s;
    return true;
  }

  const DeviceGroup& group_;
  const Operation& operation_;
  const KernelInfo& kernel_;
  Dimensions d_;
  double peak_flops_per_s_;
  double bytes_per_s_;
  double element_bytes_;
  bool uses_tensor_cores_;
  double quantised_bytes_ = 0;
  KernelProfile profile_;
};

}  // namespace

double overlapped_s(double compute_s, double memory_s) {
  return std::sqrt(std::hypot(compute_s * compute_s, memory_s * memory_s));
}

double KernelProfile::time_s(double clock, double bandwidth) const {
  return latency_s / clock + overlapped_s(compute_s / clock, memory_s / bandwidth) + serial_memory_s / bandwidth;
}

std::optional<KernelProfile> profile_kernel(const DeviceGroup& group, const Operation& operation) {
  const KernelInfo* kernel =
      group.gpu.kernels.empty() || operation.shape.empty() ? nullptr : find_kernel(operation.kernel);
  // A task that states other work than its shape implies is some other kernel.
  if (kernel == nullptr || kernel->family == KernelFamily::other ||
      operation.work != kernel_work(*kernel, operation.shape, operation.precision))
    return std::nullopt;
  return Profiler(group, operation, *kernel).profile();
}

std::vector<std::string> kernel_model_names() {
  std::vector<std::string> names{"product_fp32", "product_bf16", "product_fp8", "winograd", "elementwise"};
  for (const KernelInfo& kernel : kernel_catalog()) {
    if (kernel.family == KernelFamily::attention || kernel.family >= KernelFamily::stream)
      names.emplace_back(kernel.name);
  }
  return names;
}

}  // namespace dagcast
