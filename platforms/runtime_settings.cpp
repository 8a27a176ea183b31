#include "platforms/runtime_settings.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <ostream>

#include "core/io/field.hpp"
#include "core/io/yaml.hpp"
#include "core/registry.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "platforms/files/figure_text.hpp"
#include "platforms/files/presets.hpp"
#include "platforms/files/runtime_file.hpp"

namespace dagcast {
namespace {

constexpr int kMaxPipelineDepth = 64;

template <class Value>
struct Setting {
  std::string_view key;
  Value RuntimeSettings::*member;
};

using Time = Setting<double>;
constexpr std::array kTimes{
    Time{"submit_overhead", &RuntimeSettings::submit_overhead_s},
    Time{"operator_overhead", &RuntimeSettings::operator_overhead_s},
    Time{"library_overhead", &RuntimeSettings::library_overhead_s},
    Time{"release_overhead", &RuntimeSettings::release_overhead_s},
    Time{"poll_overhead", &RuntimeSettings::poll_overhead_s},
    Time{"wake_overhead", &RuntimeSettings::wake_overhead_s},
    Time{"task_overhead", &RuntimeSettings::task_overhead_s},
    Time{"access_overhead", &RuntimeSettings::access_overhead_s},
    Time{"launch_overhead", &RuntimeSettings::launch_overhead_s},
    Time{"transfer_overhead", &RuntimeSettings::transfer_overhead_s},
    Time{"allocation_overhead", &RuntimeSettings::allocation_overhead_s},
    Time{"free_overhead", &RuntimeSettings::free_overhead_s},
    Time{"host_pinning_per_mib", &RuntimeSettings::host_pinning_s_per_mib},
    Time{"clearing_per_mib", &RuntimeSettings::clearing_s_per_mib},
};

using Times = Setting<TimeByScheduler>;
constexpr std::array kTimesByScheduler{
    Times{"scheduler_overheads", &RuntimeSettings::scheduler_overheads_s},
    Times{"contention_overheads", &RuntimeSettings::contention_overheads_s},
};

using Habit = Setting<bool>;
constexpr std::array kHabits{
    Habit{"program_order", &RuntimeSettings::program_order},
    Habit{"adds_gradients_apart", &RuntimeSettings::adds_gradients_apart},
    Habit{"tf32_convolutions", &RuntimeSettings::tf32_convolutions},
    Habit{"submission_takes_worker", &RuntimeSettings::submission_takes_worker},
    Habit{"application_pauses", &RuntimeSettings::application_pauses},
    Habit{"prefetch_evicts", &RuntimeSettings::prefetch_evicts},
    Habit{"prefetch_refreshes_recency", &RuntimeSettings::prefetch_refreshes_recency},
    Habit{"prefetches_share_requests", &RuntimeSettings::prefetches_share_requests},
    Habit{"eviction_waits_for_kernel", &RuntimeSettings::eviction_waits_for_kernel},
    Habit{"updated_data_start_on_device", &RuntimeSettings::updated_data_start_on_device},
    Habit{"prefetch_takes_ownership", &RuntimeSettings::prefetch_takes_ownership},
    Habit{"prefetched_outputs_stay_held", &RuntimeSettings::prefetched_outputs_stay_held},
    Habit{"write_back_blocks_worker", &RuntimeSettings::write_back_blocks_worker},
    Habit{"free_waits_for_transfers", &RuntimeSettings::free_waits_for_transfers},
    Habit{"peer_copies_block_uploads", &RuntimeSettings::peer_copies_block_uploads},
    Habit{"estimates_assume_contention", &RuntimeSettings::estimates_assume_contention},
    Habit{"starpu_may_override", &RuntimeSettings::starpu_may_override},
};

/// Stored platforms of format 1 may choose a scheduler's variant by a key of the runtime.
struct StoredOption {
  std::string_view key;
  const char* scheduler;
  const char* option;
};
constexpr std::array kStoredOptions{StoredOption{"queue_length", "darts", "prefetch"},
                                    StoredOption{"queue_length", "hfp", "prefetch"},
                                    StoredOption{"schedulers_hear_of_evictions", "darts", "hears_evictions"},
                                    StoredOption{"requests_count_as_loading", "dmdar", "counts_requests"},
                                    StoredOption{"requests_count_as_loading", "dmdas", "counts_requests"}};

void read_scheduler_options(const Field& block, RuntimeSettings& settings) {
  if (const auto schedulers = block.find("scheduler_options")) {
    for (const Field& scheduler : schedulers->entries()) {
      for (const Field& option : scheduler.entries())
        settings.scheduler_options[scheduler.key()][option.key()] = option.text();
    }
  }
  for (const StoredOption& stored : kStoredOptions) {
    const std::optional<Field> field = block.find(stored.key);
    if (!field) continue;
    settings.scheduler_options[stored.scheduler][stored.option] =
        stored.key == "queue_length" ? fmt::to_string(field->integer(1, kMaxQueueLength))
                                     : fmt::to_string(field->parse(parse_boolean));
  }
}

std::string options_text(const RuntimeSettings& settings) {
  std::vector<std::string> schedulers;
  for (const auto& [scheduler, options] : settings.scheduler_options) {
    std::vector<std::string> items;
    for (const auto& [option, value] : options) items.push_back(yaml_string(option) + ": " + yaml_string(value));
    schedulers.push_back(yaml_string(scheduler) + ": {" + join(items) + "}");
  }
  return "{" + join(schedulers) + "}";
}

}  // namespace

void RuntimeSettings::clear_overheads() {
  for (const Time& time : kTimes) this->*time.member = 0;
}

RuntimeSettings read_runtime_settings(const Field& block) {
  std::vector<std::string_view> keys{
      "base", "pooled_buffer_size", "pipeline_depth", "scheduler_options", "unfold_below", "eviction"};
  for (const Time& time : kTimes) keys.push_back(time.key);
  for (const Times& times : kTimesByScheduler) keys.push_back(times.key);
  for (const Habit& habit : kHabits) keys.push_back(habit.key);
  for (const StoredOption& stored : kStoredOptions) {
    if (keys.back() != stored.key) keys.push_back(stored.key);
  }
  block.allow_keys(keys);

  RuntimeSettings settings;
  for (const Field& entry : block.entries()) settings.given_keys.insert(entry.key());
  for (const Time& time : kTimes) block.read(time.key, settings.*time.member, parse_seconds);
  for (const Habit& habit : kHabits) block.read(habit.key, settings.*habit.member, parse_boolean);
  for (const Times& times : kTimesByScheduler) {
    if (const auto map = block.find(times.key)) {
      for (const Field& entry : map->entries()) (settings.*times.member)[entry.key()] = entry.parse(parse_seconds);
    }
  }
  block.read("pooled_buffer_size", settings.pooled_buffer_bytes, parse_bytes);
  if (const auto depth = block.find("pipeline_depth")) {
    settings.pipeline_depth = static_cast<int>(depth->integer(1, kMaxPipelineDepth));
  }
  read_scheduler_options(block, settings);
  if (const auto tasks = block.find("unfold_below")) settings.unfold_below = tasks->integer(0, INT32_MAX);
  if (const auto eviction = block.find("eviction")) settings.eviction = eviction->text();
  return settings;
}

std::vector<std::pair<std::string, std::string>> spell_settings(const RuntimeSettings& settings) {
  std::vector<std::pair<std::string, std::string>> values;
  values.reserve(kTimes.size() + kHabits.size() + 7);
  for (const Time& time : kTimes) values.emplace_back(time.key, time_text(settings.*time.member));
  for (const Times& times : kTimesByScheduler) {
    std::vector<std::string> items;
    for (const auto& [scheduler, time_s] : settings.*times.member)
      items.push_back(yaml_string(scheduler) + ": " + time_text(time_s));
    values.emplace_back(times.key, "{" + join(items) + "}");
  }
  values.emplace_back("pooled_buffer_size", fmt::format("{}B", settings.pooled_buffer_bytes));
  values.emplace_back("pipeline_depth", std::to_string(settings.pipeline_depth));
  values.emplace_back("scheduler_options", options_text(settings));
  if (settings.unfold_below) values.emplace_back("unfold_below", std::to_string(*settings.unfold_below));
  for (const Habit& habit : kHabits) values.emplace_back(habit.key, settings.*habit.member ? "true" : "false");
  values.emplace_back("eviction", yaml_string(settings.eviction));
  return values;
}

void write_runtime_settings(std::ostream& out, const RuntimeSettings& settings) {
  if (find_named(built_in_runtimes(), settings.name) != nullptr &&
      spell_settings(settings) == spell_settings(built_in_runtime(settings.name))) {
    out << "runtime: " << settings.name << '\n';
    return;
  }
  const auto defaults = spell_settings({});
  out << "runtime:\n";
  for (const auto& setting : spell_settings(settings)) {
    if (settings.given_keys.contains(setting.first) || std::ranges::find(defaults, setting) == defaults.end()) {
      out << fmt::format("  {}: {}\n", setting.first, setting.second);
    }
  }
}

}  // namespace dagcast
