#include "platforms/files/gpu_fields.hpp"

#include <algorithm>
#include <array>
#include <ostream>

#include "core/registry.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "platforms/files/figure_text.hpp"
#include "platforms/kernel_profile.hpp"

namespace dagcast {
namespace {

struct Unit {
  double (*parse)(std::string_view);
  std::string (*spell)(double);
};

double parse_amount(std::string_view text) {
  constexpr double kLargest = 1e6;
  const double amount = parse_number(text);
  if (amount < 0 || amount > kLargest) reject("give a number from 0 to {}, not {}", kLargest, quote(text));
  return amount;
}

double parse_share(std::string_view text) {
  const double share = parse_percentage(text);
  if (share > 1) reject("a share is at most 100%, not {}", quote(text));
  return share;
}

double parse_rate_share(std::string_view text) {
  constexpr double kLargest = 10;
  const double share = parse_percentage(text);
  if (share < 1e-6 || share > kLargest) reject("give a share above 0% and at most 1000%, not {}", quote(text));
  return share;
}

constexpr Unit kAmount{parse_amount, [](double amount) { return fmt::format("{:.7g}", amount); }};
constexpr Unit kPicojoules{parse_picojoules, picojoules_text};
constexpr Unit kShare{parse_share, percentage_text};
constexpr Unit kRateShare{parse_rate_share, percentage_text};
constexpr Unit kTime{parse_seconds, time_text};

template <class Model>
struct Constant {
  std::string_view name;
  double Model::*member;
  Unit unit;
};

using OfKernel = Constant<KernelModel>;
constexpr std::array kKernelConstants{OfKernel{"efficiency", &KernelModel::efficiency, kRateShare},
                                      OfKernel{"bandwidth", &KernelModel::bandwidth, kRateShare},
                                      OfKernel{"latency", &KernelModel::latency_s, kTime},
                                      OfKernel{"ramp", &KernelModel::ramp, kAmount},
                                      OfKernel{"full_tile", &KernelModel::full_tile, kAmount},
                                      OfKernel{"last_wave", &KernelModel::last_wave, kShare},
                                      OfKernel{"split_latency", &KernelModel::split_latency_s, kTime},
                                      OfKernel{"softmax", &KernelModel::softmax, kAmount},
                                      OfKernel{"passes", &KernelModel::passes, kAmount}};

using OfPower = Constant<PowerModel>;
constexpr std::array kPowerConstants{
    OfPower{"active", &PowerModel::active_w, {parse_watts, power_text}},
    OfPower{"pj_per_flop", &PowerModel::joules_per_flop, kPicojoules},
    OfPower{"pj_per_tensor_flop", &PowerModel::joules_per_tensor_flop, kPicojoules},
    OfPower{"pj_per_byte", &PowerModel::joules_per_byte, kPicojoules},
    OfPower{"held_share", &PowerModel::held_share, kRateShare},
    OfPower{"burst_joules", &PowerModel::burst_j, kAmount},
    OfPower{"memory_clock", &PowerModel::memory_clock_hz, {parse_hertz, frequency_text}}};

template <class Model, std::size_t Count>
Model read_constants(const Field& block, const std::array<Constant<Model>, Count>& constants,
                     std::vector<std::string_view> keys) {
  Model model;
  for (const Constant<Model>& constant : constants) keys.push_back(constant.name);
  block.allow_keys(keys);
  for (const Constant<Model>& constant : constants)
    block.read(constant.name, model.*constant.member, constant.unit.parse);
  block.read("borrowed", model.is_borrowed, parse_boolean);
  return model;
}

template <class Model, std::size_t Count>
std::vector<std::string> spell_constants(const Model& model, const std::array<Constant<Model>, Count>& constants) {
  const Model defaults;
  std::vector<std::string> items;
  for (const auto& [name, member, unit] : constants) {
    if (model.*member != defaults.*member) items.push_back(fmt::format("{}: {}", name, unit.spell(model.*member)));
  }
  if (model.is_borrowed) items.emplace_back("borrowed: true");
  return items;
}

PowerModel read_power_model(const Field& block) {
  PowerModel model = read_constants(block, kPowerConstants, {"borrowed", "clocks"});
  const Field list = block.require("clocks");
  for (const Field& row : list.items()) {
    row.allow_keys({"clock", "voltage", "idle"});
    model.clocks.push_back({row.require("clock").parse(parse_hertz), row.require("voltage").parse(parse_share),
                            row.require("idle").parse(parse_share)});
  }
  std::vector<ClockPoint>& clocks = model.clocks;
  std::ranges::sort(clocks, {}, &ClockPoint::clock_hz);
  if (clocks.empty() || clocks.back().voltage != 1 || clocks.back().idle_share != 1 ||
      std::ranges::adjacent_find(clocks, {}, &ClockPoint::clock_hz) != clocks.end() ||
      !std::ranges::is_sorted(clocks, {}, &ClockPoint::voltage) ||
      !std::ranges::is_sorted(clocks, {}, &ClockPoint::idle_share))
    list.fail("give each clock once, with a voltage and an idle draw that rise with it and end at 100%");
  return model;
}

}  // namespace

double parse_picojoules(std::string_view text) { return 1e-12 * parse_amount(text); }

void read_gpu_fields(const Field& entry, DeviceGroup& group) {
  GpuModel& gpu = group.gpu;
  if (const auto count = entry.find("multiprocessors")) gpu.multiprocessors = count->integer(1, 1 << 20);
  if (const auto models = entry.find("kernel_models")) {
    if (gpu.multiprocessors == 0 || !group.memory_bandwidth_bytes_per_s ||
        !group.peak_flops_per_s.contains(Precision::fp32))
      models->fail("these need the group's multiprocessors, peak and memory_bandwidth");
    const std::vector<std::string> known = kernel_model_names();
    models->allow_keys({known.begin(), known.end()});
    for (const Field& model : models->entries())
      gpu.kernels[model.key()] = read_constants(model, kKernelConstants, {"borrowed"});
  }
  entry.read("power_limit", gpu.power_limit_w, parse_watts);
  const auto power = entry.find("power_model");
  // A curve that the user measured goes before a model.
  if (!power || entry.find("cap_curve") || entry.find("frequency_states") || entry.find("power_by_busy_workers"))
    return;
  if (!entry.find("idle_power") || !entry.find("busy_power"))
    power->fail("this needs the group's idle_power and busy_power");
  gpu.power = read_power_model(*power);
  if (gpu.power_limit_w && *gpu.power_limit_w <= entry.require("idle_power").parse(parse_watts))
    entry.require("power_limit").fail("no kernel runs at or below idle_power");
}

void write_gpu_fields(std::ostream& out, const GpuModel& gpu) {
  if (gpu.multiprocessors > 0) out << fmt::format("    multiprocessors: {}\n", gpu.multiprocessors);
  if (!gpu.kernels.empty()) out << "    kernel_models:\n";
  for (const auto& [name, model] : gpu.kernels)
    out << fmt::format("      {}: {{{}}}\n", name, join(spell_constants(model, kKernelConstants)));
  if (gpu.power_limit_w) out << "    power_limit: " << power_text(*gpu.power_limit_w) << '\n';
  if (!gpu.power) return;
  out << "    power_model:\n";
  for (const std::string& item : spell_constants(*gpu.power, kPowerConstants)) out << "      " << item << '\n';
  out << "      clocks:\n";
  for (const ClockPoint& point : gpu.power->clocks)
    out << fmt::format("        - {{clock: {}, voltage: {}, idle: {}}}\n", frequency_text(point.clock_hz),
                       percentage_text(point.voltage), percentage_text(point.idle_share));
}

}  // namespace dagcast
