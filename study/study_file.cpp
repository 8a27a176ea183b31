#include "study/study_file.hpp"

#include <filesystem>
#include <set>

#include "core/io/document.hpp"
#include "core/options.hpp"
#include "core/registry.hpp"
#include "core/units.hpp"
#include "schedulers/eviction_policy.hpp"
#include "schedulers/scheduler.hpp"
#include "sim/engine.hpp"

namespace dagcast {
namespace {

constexpr double kMostRuns = 1'000'000;
constexpr double kMostPolicyPairs = 1'000'000;
constexpr double kLongestTimeoutS = 366 * 86400;

void add_level(Factor& factor, const Field& item, const std::string& text) {
  if (in_si_units(text) && text.starts_with('0') && text.find_first_not_of("0123456789") >= 3 && text.size() >= 3)
    item.fail(fmt::format("{} looks like part of a number; write numbers without a thousands separator", quote(text)));
  factor.levels.push_back({text, item.place()});
}

std::vector<Field> some_items(const Field& list) {
  std::vector<Field> items = list.items();
  if (items.empty()) list.fail("the list is empty");
  return items;
}

Factor read_names(const Field& list, const std::string& name) {
  Factor factor{name};
  for (const Field& item : some_items(list)) {
    if (item.is_map())
      item.fail("expected a name here; write its options as \"name:a=1,b=2\", with no space after the colon");
    const std::string text(trim(item.text()));
    if (text.empty()) item.fail("the name is empty");
    const bool is_bare_option = text.find('=') != std::string::npos && text.find_first_of(":/") == std::string::npos;
    if (is_bare_option && !factor.levels.empty() && factor.levels.back().text.find(':') != std::string::npos) {
      item.fail(fmt::format("between brackets a comma ends an entry, so this needs quotes: \"{},{}\"",
                            factor.levels.back().text, text));
    }
    add_level(factor, item, text);
  }
  return factor;
}

Factor read_optional_names(const Field& root, const std::string& name, const std::string& fallback) {
  const std::optional<Field> list = root.find(name + "s");
  return list ? read_names(*list, name) : Factor{name, {{fallback, root.place()}}};
}

bool is_within(const std::string& path, const std::string& outer) { return (path + ".").starts_with(outer + "."); }

void check_option(const Field& entry, const Factor& owners) {
  const std::string option = entry.key().substr(entry.key().find('.') + 1);
  for (const Level& owner : owners.levels) {
    const Spec spec =
        with_place([&] { return owner.place; }, [&] { return owner.text.empty() ? Spec() : parse_spec(owner.text); });
    for (const auto& given : spec.options) {
      if (given.first == option)
        entry.fail(fmt::format("the {} {} gives this option too", owners.name, quote(owner.text)));
    }
  }
  for (const Field& item : entry.items()) {
    if (entry.key() != kPlanPath && item.text().find_first_of(",:") != std::string::npos)
      item.fail("an option's value holds no comma or colon");
  }
}

// A policy that lacks the option runs without it, so that it can stand beside one that is tuned.
void find_takers(const Field& entry, Factor& factor, const Factor& owners, const auto& registry) {
  check_option(entry, owners);
  const std::string option = factor.name.substr(factor.name.find('.') + 1);
  std::vector<std::string> known;
  for (const Level& owner : owners.levels) {
    const auto* info =
        owner.own_runtime || owner.text.empty() ? nullptr : find_named(registry, parse_spec(owner.text).name);
    factor.takers.push_back(info != nullptr && find_named(info->options, option) != nullptr);
    if (info != nullptr) std::ranges::copy(names_of(info->options), std::back_inserter(known));
  }
  if (std::ranges::count(factor.takers, true) > 0) return;
  entry.fail(fmt::format("nothing under '{}s' has this option{}", owners.name,
                         known.empty() ? "" : ": " + unknown_name("option", option, known)));
}

// Paths are applied in order, so a later one could undo an earlier one without a sign.
Factor read_varied(const Field& entry, const Study& study) {
  Factor factor{entry.key()};
  for (const Level& fixed : study.overrides) {
    if (is_within(fixed.text.substr(0, fixed.text.find('=')), factor.name)) entry.fail("this path is under 'set' too");
  }
  for (const Factor& earlier : study.factors) {
    if (is_within(earlier.name, factor.name)) entry.fail(fmt::format("this would replace {}", quote(earlier.name)));
  }
  if (entry.is_map()) entry.fail("expected a list of values; write a nested field with dots, as in devices.gpu.count");
  if (factor.is_workload_option()) check_option(entry, study.factors[Study::kWorkload]);
  for (const Field& item : some_items(entry)) {
    const std::vector<std::string> range = item.is_scalar() ? item.parse(expand_range) : std::vector<std::string>();
    if (item.is_scalar() && range != std::vector{item.text()}) {
      for (const std::string& value : range) factor.levels.push_back({value, item.place()});
    } else {
      add_level(factor, item, factor.is_workload_option() || factor.is_policy_option() ? item.text() : item.as_yaml());
    }
  }
  return factor;
}

// Nested keys are a longer path. Taken as a value, they would silently drop the rest of their block.
void read_fixed(const Field& entry, const std::string& path, std::vector<Level>& overrides) {
  if (const Factor named{path}; named.is_workload_option() || named.is_policy_option())
    entry.fail(fmt::format("give a fixed option in the {}'s own name", path.substr(0, path.find('.'))));
  if (!entry.is_map() || entry.entries().empty()) {
    overrides.push_back({path + "=" + entry.as_yaml(), entry.place()});
    return;
  }
  for (const Field& inner : entry.entries()) read_fixed(inner, path + "." + inner.key(), overrides);
}

void read_factors(const Field& root, Study& study) {
  study.factors = {read_optional_names(root, "platform", RunRequest().platform),
                   read_names(root.require("workloads"), "workload")};
  if (const auto runtimes = root.find("runtimes")) {
    study.factors.push_back(read_names(*runtimes, "runtime"));
    study.factors.back().is_runtime = true;
  }
  if (const auto fixed = root.find("set")) {
    for (const Field& entry : fixed->entries()) read_fixed(entry, entry.key(), study.overrides);
    for (const Level& change : study.overrides) {
      if (change.text.starts_with("runtime=") && root.find("runtimes"))
        reject("{}: this would replace all the 'runtimes'", change.place);
    }
  }
  if (const auto varied = root.find("vary")) {
    for (const Field& entry : varied->entries()) study.factors.push_back(read_varied(entry, study));
  }
  study.factors.push_back(read_optional_names(root, "engine", "simgrid"));
  for (const Level& engine : study.factors.back().levels)
    with_place([&] { return engine.place; }, [&] { require_named(engines(), engine.text, "engine"); });
  study.factors.push_back(root.find("schedulers") ? read_names(root.require("schedulers"), "scheduler")
                                                  : Factor{"scheduler"});
  study.factors.push_back(read_optional_names(root, "eviction", ""));
}

void read_pair(const Field& pair, Study& study) {
  std::set<std::size_t> members;
  std::vector<std::string> known{"platforms", "workloads"};
  for (std::size_t factor = Study::kFirstVaried; factor < study.engine_factor(); ++factor)
    known.push_back(study.factors[factor].is_runtime ? "" : study.factors[factor].name);
  for (const Field& item : pair.items()) {
    const auto factor = static_cast<std::size_t>(std::ranges::find(known, item.text()) - known.begin());
    if (factor == known.size() || item.text().empty()) {
      std::erase(known, "");
      item.fail(unknown_name("list to pair", item.text(), known));
    }
    if (study.axis(factor).size() > 1 || !members.insert(factor).second) item.fail("this list is paired already");
  }
  if (members.size() < 2) pair.fail("name two lists or more, as in [workload.batch, devices.gpu.count]");
  const std::size_t leader = *members.begin();
  for (const std::size_t factor : members) {
    const std::size_t count = study.factors[factor].levels.size();
    if (count != study.factors[leader].levels.size())
      pair.fail(fmt::format("paired lists must be equally long, but {} has {} entries and {} has {}", known[leader],
                            study.factors[leader].levels.size(), known[factor], count));
    if (factor != leader) study.factors[factor].leader = leader;
  }
}

void read_pairs(const Field& list, Study& study) {
  const std::vector<Field> items = some_items(list);
  if (items.front().is_scalar()) return read_pair(list, study);
  for (const Field& pair : items) read_pair(pair, study);
}

// "4GiB" and "4096MiB" would give the same rows.
void refuse_repeats(const Study& study, std::size_t factor) {
  std::set<std::vector<std::string>> seen;
  for (std::size_t index = 0; index < study.factors[factor].levels.size(); ++index) {
    std::vector<std::string> values;
    for (const std::size_t member : study.axis(factor)) {
      const std::string& text = study.factors[member].levels[index].text;
      const std::optional<double> value = in_si_units(text);
      values.push_back(value ? fmt::format("{}", *value) : text);
    }
    // A runtime may be among the schedulers.
    values.push_back(study.factors[factor].levels[index].own_runtime.value_or(""));
    if (!seen.insert(values).second)
      reject("{}: {} repeats an earlier entry", study.factors[factor].levels[index].place,
             quote(study.axis_text(factor, index)));
  }
}

void link_factors(const Field& root, Study& study) {
  if (const auto pairs = root.find("pair")) read_pairs(*pairs, study);
  for (std::size_t index = 0; index < study.factors.size(); ++index) {
    Factor& factor = study.factors[index];
    if (!factor.leader) refuse_repeats(study, index);
    if (!factor.is_policy_option()) continue;
    const Field entry = root.require("vary").require(factor.name);
    if (factor.name.starts_with(kSchedulerPrefix)) {
      find_takers(entry, factor, study.factors[study.scheduler_factor()], schedulers());
    } else {
      find_takers(entry, factor, study.factors[study.eviction_factor()], eviction_policies());
    }
  }
}

double parse_timeout(std::string_view text) {
  const double timeout_s = parse_seconds(text);
  if (timeout_s == 0 || timeout_s > kLongestTimeoutS) reject("it must be above zero, and at most a year");
  return timeout_s;
}

}  // namespace

double parse_price(std::string_view text) {
  const double price = parse_number(text);
  if (price < 0) reject("a price cannot be negative");
  return price;
}

double count_configurations(const Study& study) {
  double configurations = 1;
  for (const Factor& factor : study.factors)
    configurations *= factor.leader ? 1 : static_cast<double>(factor.levels.size());
  return configurations;
}

void check_size(const Study& study) {
  if (study.has_own_plan)
    reject("{}: its machines or batches have different plans, so they make no grid; use search, or a study for each",
           study.place);
  const double configurations = count_configurations(study);
  if (const double runs = configurations * static_cast<double>(study.runs); runs > kMostRuns)
    reject("{}: the study has {:.0f} runs, above the limit of {:.0f}", study.place, runs, kMostRuns);
  if (const double pairs = configurations * static_cast<double>(study.policy_count() - 1) / 2; pairs > kMostPolicyPairs)
    reject("{}: the study compares {:.0f} pairs of policies, above the limit of {:.0f}", study.place, pairs,
           kMostPolicyPairs);
}

Study parse_study(const std::string& text, const std::string& path) {
  const Document document = parse_document(text, path, {DocumentKind::study});
  const Field root(document.root);
  root.allow_keys({"format", "name", "platforms", "runtimes", "workloads", "schedulers", "evictions", "engines", "set",
                   "vary", "runs", "seed", "noise", "timeout", "price_per_kwh", "pair", "robust", "figures", "search"});
  Study study{.title = std::filesystem::path(path).stem(), .place = root.place()};
  read_factors(root, study);
  seat_contenders(study, std::filesystem::path(path).parent_path());
  link_factors(root, study);
  if (const auto name = root.find("name")) study.title = name->text();
  if (const auto runs = root.find("runs")) study.runs = runs->integer(1, kMostSeeds);
  if (const auto seed = root.find("seed")) study.first_seed = seed->integer(0, kLargestSeed - kMostSeeds);
  root.read("noise", study.noise, [](const std::string& noise) {
    const Noise checked(noise, 0);
    return noise;
  });
  root.read("timeout", study.timeout_s, parse_timeout);
  root.read("price_per_kwh", study.price_per_kwh, parse_price);
  root.read("robust", study.is_robust, parse_boolean);
  root.read("figures", study.wants_figures, parse_boolean);
  if (const auto search = root.find("search")) study.goal = read_goal(*search, study);
  return study;
}

}  // namespace dagcast
