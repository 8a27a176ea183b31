#include "study/plans.hpp"

#include <bit>
#include <map>
#include <set>

#include "core/registry.hpp"
#include "core/units.hpp"
#include "importers/load_scenario.hpp"
#include "sim/scenario/run_context.hpp"

namespace dagcast {
namespace {

constexpr std::size_t kMostMachines = 256;

/// Options by name, with those that are not set yet left out.
using Plan = std::map<std::string, std::string>;

std::vector<std::string> divisors(std::uint64_t number, const std::function<bool(std::uint64_t)>& suits) {
  std::set<std::uint64_t> all;
  for (std::uint64_t divisor = 1; divisor * divisor <= number; ++divisor) {
    if (number % divisor == 0) all.insert({divisor, number / divisor});
  }
  std::vector<std::string> texts;
  for (const std::uint64_t divisor : all) {
    if (suits(divisor)) texts.push_back(std::to_string(divisor));
  }
  return texts;
}

/// The plans of one network on one machine. What the network allows is found by building it.
class PlanLister {
 public:
  PlanLister(RunRequest request, std::set<std::string> varied)
      : request_(std::move(request)),
        platform_(load_named_platform(request_)),
        varied_(std::move(varied)),
        spec_(parse_spec(request_.workload)) {
    if (!platform_) reject("plans need a platform");
    ranks_ = context_of(*platform_).ranks;
    given_ = {spec_.options.begin(), spec_.options.end()};
    if (!given_.contains("batch") && !is_network(load_workload_for(request_, platform_)))
      reject("{} is no network, so it has no parallel plans", spec_.name);
    if (!given_.contains("batch"))
      reject("plans are compared at one batch, so give the workload one, as in {}:batch={}", spec_.name, 4 * ranks_);
    batch_ = parse_integer(given_.at("batch"), 1, INT32_MAX);
    build({});
  }

  std::vector<std::string> list() {
    const std::uint64_t node_ranks = std::max<std::uint64_t>(1, ranks_ / platform_->cluster.node_count());
    branch(
        "tensor",
        [&](const Plan&) { return divisors(ranks_, [&](std::uint64_t size) { return node_ranks % size == 0; }); },
        true);
    branch(
        "stages",
        [&](const Plan& plan) { return divisors(ranks_ / number(plan, "tensor"), [](std::uint64_t) { return true; }); },
        true);
    std::erase_if(plans_, [&](const Plan& plan) {
      const std::uint64_t count = replicas(plan);
      return count * number(plan, "tensor") * number(plan, "stages") != ranks_ || batch_ % count != 0;
    });
    branch(
        "interleave",
        [&](const Plan& plan) {
          return choices_if(number(plan, "stages") > 1, {"1", "2", "4"});
        },
        false);
    std::erase_if(plans_, [&](const Plan& plan) {
      return !accepts({{"stages", text(plan, "stages")}, {"interleave", text(plan, "interleave")}});
    });
    branch(
        "expert_parallel",
        [&](const Plan& plan) { return divisors(replicas(plan), [](std::uint64_t) { return true; }); }, true);
    branch(
        "sequence_parallel",
        [&](const Plan& plan) {
          return choices_if(number(plan, "tensor") > 1, {"false", "true"});
        },
        false);
    std::erase_if(plans_, [&](const Plan& plan) {
      return plan.contains("sequence_parallel") &&
             !accepts({{"tensor", text(plan, "tensor")}, {"sequence_parallel", text(plan, "sequence_parallel")}});
    });
    branch(
        "sharding",
        [&](const Plan& plan) {
          return choices_if(replicas(plan) > 1, {"none", "zero1", "zero2", "zero3"});
        },
        true);
    branch(
        "recompute",
        [](const Plan&) {
          return choices_if(true, {"none", "mlp", "full"});
        },
        true);
    branch(
        "microbatch", [&](const Plan& plan) { return microbatches(plan); }, false);

    std::vector<std::string> texts;
    texts.reserve(plans_.size());
    for (const Plan& plan : plans_) texts.push_back(spell(plan));
    return texts;
  }

 private:
  static std::vector<std::string> choices_if(bool applies, std::vector<std::string> choices) {
    choices.resize(applies ? choices.size() : 1);
    return choices;
  }
  static bool is_default(const std::string& option, const std::string& value) {
    return (value == "1" && option != "microbatch") || value == "none" || value == "false" || value.empty();
  }

  std::string text(const Plan& plan, const std::string& option) const {
    return plan.contains(option) ? plan.at(option) : (given_.contains(option) ? given_.at(option) : "");
  }
  std::uint64_t number(const Plan& plan, const std::string& option) const {
    return text(plan, option).empty() ? 1 : parse_integer(text(plan, option), 1, INT32_MAX);
  }
  std::uint64_t replicas(const Plan& plan) const {
    if (given_.contains("replicas") && lower_case(given_.at("replicas")) != "all") return number(plan, "replicas");
    return std::max<std::uint64_t>(1, ranks_ / number(plan, "tensor") / number(plan, "stages"));
  }

  // As in Megatron-LM, an interleaved pipeline takes its micro-batches in whole rounds of the stages.
  std::vector<std::string> microbatches(const Plan& plan) const {
    const std::uint64_t share = batch_ / replicas(plan);
    const std::uint64_t round = number(plan, "interleave") > 1 ? number(plan, "stages") : 1;
    return divisors(share, [&](std::uint64_t size) {
      return (std::has_single_bit(size) || std::has_single_bit(share / size)) && share / size % round == 0;
    });
  }

  // The least work that has these options: a sample for each rank, in one step.
  void build(Plan options) const {
    if (options.contains("expert_parallel")) options["replicas"] = options["expert_parallel"];
    const std::uint64_t samples =
        number(options, "replicas") * (options.contains("interleave") ? number(options, "stages") : 1);
    options.insert({{"replicas", "1"}, {"batch", std::to_string(samples)}, {"microbatch", "1"}, {"warmup", "0"}});
    options.insert(given_.begin(), given_.end());
    RunRequest request = request_;
    request.workload = spec_.name;
    for (const auto& [option, value] : options) add_options(request.workload, fmt::format("{}={}", option, value));
    load_workload_for(request, platform_);
  }

  bool accepts(Plan options) {
    std::erase_if(options, [](const auto& option) { return is_default(option.first, option.second); });
    const auto [entry, is_new] = is_accepted_.try_emplace(options, true);
    try {
      if (is_new) build(options);
    } catch (const InputError&) {
      entry->second = false;
    }
    return entry->second;
  }

  // An option that the user gives or varies stays theirs.
  void branch(const std::string& option, const std::function<std::vector<std::string>(const Plan&)>& choices,
              bool is_tried) {
    if (given_.contains(option) || varied_.contains(option)) return;
    std::vector<Plan> longer;
    for (const Plan& plan : plans_) {
      for (const std::string& value : choices(plan)) {
        if (is_tried && !accepts({{option, value}})) continue;
        longer.push_back(plan);
        if (!is_default(option, value)) longer.back()[option] = value;
      }
    }
    plans_ = std::move(longer);
  }

  std::string spell(Plan plan) const {
    if (!given_.contains("replicas")) plan["replicas"] = "all";
    std::vector<std::string> options;
    for (const char* option : {"tensor", "sequence_parallel", "stages", "interleave", "replicas", "expert_parallel",
                               "sharding", "recompute", "microbatch"}) {
      if (plan.contains(option)) options.push_back(fmt::format("{}={}", option, plan.at(option)));
    }
    return join(options, ",");
  }

  RunRequest request_;
  std::optional<Platform> platform_;
  std::set<std::string> varied_;
  Spec spec_;
  Plan given_;
  std::uint64_t ranks_ = 1;
  std::uint64_t batch_ = 1;
  std::vector<Plan> plans_{{}};
  std::map<Plan, bool> is_accepted_;
};

bool bears_on_plans(const Study& study, std::size_t factor) {
  return std::ranges::any_of(study.axis(factor), [&](std::size_t member) {
    const std::string& name = study.factors[member].name;
    return member <= Study::kWorkload || name.ends_with(".count") || name.ends_with(".nodes") ||
           name == "workload.batch";
  });
}

std::size_t machine_of(const Study& study, std::size_t configuration) {
  std::size_t first = 0;
  for (std::size_t factor = 0; factor < study.engine_factor(); ++factor) {
    if (!study.factors[factor].leader && bears_on_plans(study, factor))
      first = first * study.factors[factor].levels.size() + study.level_index(configuration, factor);
  }
  return first;
}

void list_plans(Study& study, std::size_t plan_factor) {
  std::set<std::string> varied;
  std::vector<std::size_t> configurations{0};
  for (std::size_t factor = 0; factor < study.engine_factor(); ++factor) {
    const Factor& own = study.factors[factor];
    if (own.is_workload_option()) varied.insert(own.name.substr(kWorkloadPrefix.size()));
    if (own.leader || !bears_on_plans(study, factor)) continue;
    for (const std::size_t earlier : std::vector(configurations)) {
      for (std::size_t index = 1; index < own.levels.size(); ++index)
        configurations.push_back(study.with_level(earlier, factor, index));
    }
    if (configurations.size() > kMostMachines)
      reject("plans are listed for at most {} machines and batches", kMostMachines);
  }
  for (const char* option : {"tensor", "stages", "replicas"}) {
    if (varied.contains(option)) reject("the plans vary {} themselves", option);
  }
  const std::string place = study.factors[plan_factor].levels.front().place;
  study.factors[plan_factor].levels.front().text.clear();
  std::vector<Level> plans;
  std::map<std::string, std::size_t> indices;
  std::set<std::pair<std::size_t, std::size_t>> own;  // machines, each with its plans
  for (const std::size_t configuration : configurations) {
    for (const std::string& plan : PlanLister(study.request(configuration * study.runs), varied).list()) {
      const auto [entry, is_new] = indices.try_emplace(plan, plans.size());
      if (is_new) plans.push_back({plan, place});
      own.emplace(machine_of(study, configuration), entry->second);
    }
  }
  if (plans.empty()) reject("no plan fills the machine with this batch and these options");
  study.factors[plan_factor].levels = plans;
  if (own.size() == configurations.size() * plans.size()) return;
  study.share_with_own_plan =
      static_cast<double>(own.size()) / static_cast<double>(configurations.size() * plans.size());
  study.has_own_plan = [own, plan_factor](const Study& grid, std::size_t configuration) {
    return own.contains({machine_of(grid, configuration), grid.level_index(configuration, plan_factor)});
  };
}

}  // namespace

void expand_plans(Study& study) {
  const auto factor = std::ranges::find(study.factors, kPlanPath, &Factor::name);
  if (factor == study.factors.end()) return;
  const auto all =
      std::ranges::find_if(factor->levels, [](const Level& level) { return lower_case(level.text) == "all"; });
  if (all == factor->levels.end()) return;
  const std::string place = all->place;
  const auto index = static_cast<std::size_t>(factor - study.factors.begin());
  if (factor->levels.size() > 1 || study.axis(index).size() > 1)
    reject("{}: 'all' stands alone, and cannot be paired", place);
  with_place([&] { return std::string(place); }, [&] { list_plans(study, index); });
}

}  // namespace dagcast
