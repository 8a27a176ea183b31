#include "study/study_file.hpp"

#include <filesystem>
#include <set>

#include "core/io/document.hpp"
#include "core/options.hpp"
#include "core/registry.hpp"
#include "core/units.hpp"
#include "sim/engine.hpp"

namespace dagcast {
namespace {

constexpr double kMostRuns = 1'000'000;
constexpr double kMostPolicyPairs = 1'000'000;
constexpr double kLongestTimeoutS = 366 * 86400;

// "4GiB" and "4096MiB" would give the same rows.
void add_level(Factor& factor, std::set<std::string>& seen, const Field& item, const std::string& text) {
  const std::optional<double> value = in_si_units(text);
  if (value && text.starts_with('0') && text.find_first_not_of("0123456789") >= 3 && text.size() >= 3)
    item.fail(fmt::format("{} looks like part of a number; write numbers without a thousands separator", quote(text)));
  if (!seen.insert(value ? fmt::format("{}", *value) : text).second)
    item.fail(fmt::format("{} repeats an earlier entry", quote(text)));
  factor.levels.push_back({text, item.place()});
}

std::vector<Field> some_items(const Field& list) {
  std::vector<Field> items = list.items();
  if (items.empty()) list.fail("the list is empty");
  return items;
}

Factor read_names(const Field& list, const std::string& name) {
  Factor factor{name};
  std::set<std::string> seen;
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
    add_level(factor, seen, item, text);
  }
  return factor;
}

Factor read_optional_names(const Field& root, const std::string& name, const std::string& fallback) {
  const std::optional<Field> list = root.find(name + "s");
  return list ? read_names(*list, name) : Factor{name, {{fallback, root.place()}}};
}

bool is_within(const std::string& path, const std::string& outer) { return (path + ".").starts_with(outer + "."); }

void check_workload_option(const Field& entry, const Factor& workloads) {
  const std::string option = entry.key().substr(kWorkloadPrefix.size());
  for (const Level& workload : workloads.levels) {
    const Spec spec = with_place([&] { return workload.place; }, [&] { return parse_spec(workload.text); });
    for (const auto& given : spec.options) {
      if (given.first == option) entry.fail(fmt::format("the workload {} gives this option too", quote(workload.text)));
    }
  }
  for (const Field& item : entry.items()) {
    if (item.text().find_first_of(",:") != std::string::npos) item.fail("an option's value holds no comma or colon");
  }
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
  if (factor.is_workload_option()) check_workload_option(entry, study.factors[Study::kWorkload]);
  if (entry.is_map()) entry.fail("expected a list of values; write a nested field with dots, as in devices.gpu.count");
  std::set<std::string> seen;
  for (const Field& item : some_items(entry))
    add_level(factor, seen, item, factor.is_workload_option() ? item.text() : item.as_yaml());
  return factor;
}

// Nested keys are a longer path. Taken as a value, they would silently drop the rest of their block.
void read_fixed(const Field& entry, const std::string& path, std::vector<Level>& overrides) {
  if (path.starts_with(kWorkloadPrefix)) entry.fail("give a fixed option in the workload's own name");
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

void check_size(const Field& root, const Study& study) {
  double configurations = 1;
  for (const Factor& factor : study.factors) configurations *= static_cast<double>(factor.levels.size());
  if (const double runs = configurations * static_cast<double>(study.runs); runs > kMostRuns)
    root.fail(fmt::format("the study has {:.0f} runs, above the limit of {:.0f}", runs, kMostRuns));
  if (const double pairs = configurations * static_cast<double>(study.policy_count() - 1) / 2; pairs > kMostPolicyPairs)
    root.fail(
        fmt::format("the study compares {:.0f} pairs of policies, above the limit of {:.0f}", pairs, kMostPolicyPairs));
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

Study parse_study(const std::string& text, const std::string& path) {
  const Document document = parse_document(text, path, {DocumentKind::study});
  const Field root(document.root);
  root.allow_keys({"format", "name", "platforms", "runtimes", "workloads", "schedulers", "evictions", "engines", "set",
                   "vary", "runs", "seed", "noise", "timeout", "price_per_kwh"});
  Study study{.title = std::filesystem::path(path).stem()};
  read_factors(root, study);
  seat_contenders(study, std::filesystem::path(path).parent_path());
  if (const auto name = root.find("name")) study.title = name->text();
  if (const auto runs = root.find("runs")) study.runs = runs->integer(1, kMostSeeds);
  if (const auto seed = root.find("seed")) study.first_seed = seed->integer(0, kLargestSeed - kMostSeeds);
  root.read("noise", study.noise, [](const std::string& noise) {
    const Noise checked(noise, 0);
    return noise;
  });
  root.read("timeout", study.timeout_s, parse_timeout);
  root.read("price_per_kwh", study.price_per_kwh, parse_price);
  check_size(root, study);
  return study;
}

}  // namespace dagcast
