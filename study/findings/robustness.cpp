#include "study/findings/robustness.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "sim/scenario/deviations.hpp"
#include "study/findings/assumptions.hpp"

namespace dagcast {
namespace {

struct Variant {
  std::string assumption;
  std::string change;
  std::string advice;
  Deviations deviations = {};
  std::string runtime = {};
  Trial trial = {};
};

std::vector<std::size_t> leaders_of(const Ranking& ranking) {
  std::vector<std::size_t> leaders = ranking.tied;
  leaders.push_back(ranking.best);
  std::ranges::sort(leaders);
  return leaders;
}

class VerdictTest {
 public:
  VerdictTest(const Study& study, const Analysis& analysis, const Contest& setting, const Simulator& simulate)
      : study_(study),
        analysis_(analysis),
        simulate_(simulate),
        standing_(standing_in(analysis, setting)),
        leaders_(leaders_of(standing_.ranking)) {}

  Robustness run() {
    const std::vector<Assumption> assumptions = list_assumptions(study_, analysis_, standing_);
    std::vector<Variant> variants;
    for (const Assumption& one : assumptions) {
      for (const double factor : {one.error, 1 / one.error})
        variants.push_back(
            {one.name, fmt::format("with {} x{:.3g}", one.name, factor), one.advice, {{one.deviation, factor}}});
    }
    add_runtimes(variants);
    try_out(variants);
    if (leaders_.size() == 1 && assumptions.size() > 1 && std::ranges::none_of(variants, is_upset)) {
      std::vector<Variant> joint{all_against(assumptions, variants)};
      if (joint.front().deviations.size() > 1) {
        try_out(joint);
        variants.push_back(joint.front());
      }
    }
    return conclude(variants);
  }

 private:
  static bool is_upset(const Variant& variant) {
    return variant.trial.outcome == "changes" || variant.trial.outcome == "reverses";
  }

  std::string name(std::size_t index) const { return study_.policy_label(standing_.members[index]); }

  void add_runtimes(std::vector<Variant>& variants) const {
    const auto scheduled =
        std::ranges::find_if(standing_.members, [&](std::size_t member) { return !study_.has_own_runtime(member); });
    if (scheduled == standing_.members.end()) return;
    for (const std::string& runtime : other_runtimes(analysis_.configurations[*scheduled].runtime)) {
      variants.push_back({"the runtime",
                          "under the runtime " + runtime,
                          "first find out which runtime your software is like, or calibrate its own",
                          {},
                          runtime});
    }
  }

  // Each moves the way that hurt the winner, by its share of the harm. The shares' squares add up to 1, so if the
  // errors are independent, this is as likely as one full error alone.
  static Variant all_against(const std::vector<Assumption>& assumptions, const std::vector<Variant>& variants) {
    std::vector<double> harms;
    double length = 0;
    for (std::size_t index = 0; index < assumptions.size(); ++index) {
      const std::optional<double> raised = variants[2 * index].trial.margin;
      const std::optional<double> lowered = variants[2 * index + 1].trial.margin;
      harms.push_back(raised && lowered ? std::log1p(*lowered) - std::log1p(*raised) : 0);
      length = std::hypot(length, harms.back());
    }
    const Assumption& worst =
        assumptions[std::ranges::max_element(harms, {}, [](double harm) { return std::abs(harm); }) - harms.begin()];
    Variant joint{worst.name, "with all the errors against it at once", worst.advice};
    for (std::size_t index = 0; index < harms.size(); ++index) {
      if (harms[index] != 0)
        joint.deviations[assumptions[index].deviation] = std::pow(assumptions[index].error, harms[index] / length);
    }
    return joint;
  }

  void try_out(std::vector<Variant>& variants) const {
    std::vector<RunRequest> requests;
    for (const Variant& variant : variants) {
      for (const std::size_t member : standing_.members) {
        RunRequest& request = requests.emplace_back(study_.request(member * study_.runs));
        request.deviations = variant.deviations;
        if (variant.runtime.empty() || study_.has_own_runtime(member)) continue;
        request.runtime = variant.runtime;
        std::erase_if(request.overrides, [](const std::string& change) { return change.starts_with("runtime="); });
      }
    }
    const std::vector<RunRecord> records =
        simulate_(listed_runs(requests, study_.runs, study_.first_seed, study_.timeout_s));
    const std::size_t size = standing_.members.size() * study_.runs;
    for (std::size_t index = 0; index < variants.size(); ++index) {
      Variant& variant = variants[index];
      // A tie is tested so often that chance alone would break it. A runtime's verdict is just that of its own
      // comparison.
      const std::size_t tests = leaders_.size() > 1 && variant.runtime.empty() ? variants.size() : 1;
      variant.trial =
          judge(std::span(records).subspan(index * size, size), static_cast<double>(analysis_.comparisons * tests));
      if (variant.runtime.empty() && lacks_seeds(variant.trial)) variant.trial.outcome = "unclear";
      variant.trial.assumption = variant.assumption;
      variant.trial.change = variant.change;
    }
  }

  // The winner kept half its lead or more, so it is the noise that hides it.
  bool lacks_seeds(const Trial& trial) const {
    return leaders_.size() == 1 && trial.outcome == "changes" &&
           trial.margin >= margin(standing_.times_s, standing_.ranking) / 2;
  }

  bool is_tied_by_noise() const {
    const auto& [members, times_s, ranking] = standing_;
    return !ranking.tied.empty() &&
           estimate_mean(times_s[ranking.tied.back()]).mean > kLargeGap * estimate_mean(times_s[ranking.best]).mean;
  }

  Trial judge(std::span<const RunRecord> records, double comparisons) const {
    std::vector<std::vector<double>> times_s;
    for (std::size_t first = 0; first < records.size(); first += study_.runs) {
      const std::optional<Series> own_s = summarise(records.subspan(first, study_.runs), {}).leading_time_s();
      if (!own_s) return {.outcome = "failed"};
      times_s.push_back(own_s->runs);
    }
    const Ranking ranking = rank_paired(times_s, comparisons);
    const std::vector<std::size_t> leaders = leaders_of(ranking);
    const auto kept = static_cast<std::size_t>(
        std::ranges::count_if(leaders, [&](std::size_t one) { return std::ranges::count(leaders_, one) > 0; }));
    const bool holds = kept == leaders.size() && (leaders.size() > 1 || leaders_.size() == 1);
    Trial trial{.outcome = holds ? "holds" : (kept == 0 ? "reverses" : "changes"), .margin = margin(times_s, ranking)};
    for (const std::size_t leader : leaders) trial.leaders.push_back(name(leader));
    return trial;
  }

  double margin(const std::vector<std::vector<double>>& times_s, const Ranking& ranking) const {
    const std::size_t best = standing_.ranking.best;
    const double best_s = estimate_mean(times_s[best]).mean;
    return best_s > 0
               ? estimate_mean(times_s[ranking.best == best ? ranking.runner_up : ranking.best]).mean / best_s - 1
               : 0;
  }

  static std::string describe(const Variant& variant) {
    const std::vector<std::string>& leaders = variant.trial.leaders;
    return fmt::format("{}, {}", variant.change,
                       leaders.size() == 1 ? leaders.front() + " wins" : join_as_list(leaders) + " are tied");
  }

  Robustness conclude(std::vector<Variant> variants) const {
    Robustness robustness;
    for (const Variant& variant : variants) robustness.trials.push_back(variant.trial);
    const std::string subject = leaders_.size() == 1 ? "the win of " + name(leaders_.front()) : "the tie";
    const auto failed = std::erase_if(variants, [](const Variant& one) { return !one.trial.margin; });
    const std::string untested = failed > 0 ? fmt::format("; in {} more trials some runs did not finish", failed) : "";
    if (variants.empty()) {
      robustness.text = "not tested: no trial finished";
      return robustness;
    }
    // The worst first: a reversal before a change, and then by how far the margin moved against the verdict.
    std::ranges::stable_sort(variants, {}, [&](const Variant& one) {
      const double own = one.trial.margin.value();
      return std::tuple(one.trial.outcome != "reverses", !is_upset(one), leaders_.size() == 1 ? own : -std::abs(own));
    });
    const Variant& worst = variants.front();
    const auto upsets = static_cast<std::size_t>(std::ranges::count_if(variants, is_upset));
    if (const auto unclear = std::ranges::count(robustness.trials, "unclear", &Trial::outcome);
        upsets == 0 && unclear > 0) {
      robustness.text = fmt::format(
          "{} is not settled: it keeps its lead in all {} trials, but in {} of them there are too few runs to show "
          "that{}",
          subject, variants.size(), unclear, untested);
      return robustness;
    }
    if (upsets == 0 && is_tied_by_noise()) {
      robustness.text =
          "the tie is not settled: its means differ by over 5%, and there are too few runs to tell why" + untested;
      return robustness;
    }
    if (upsets == 0) {
      if (failed == 0) robustness.holds = true;
      robustness.text = fmt::format("{} holds in {}{} trials", subject, failed == 0 ? "all " : "", variants.size());
      if (leaders_.size() == 1)
        robustness.text += fmt::format("; at worst, {}, the next takes {:.3g}% longer", worst.change,
                                       100 * worst.trial.margin.value());
      robustness.text += untested;
      return robustness;
    }
    robustness.holds = false;
    robustness.decided_by = worst.assumption;
    robustness.text = fmt::format("{} does NOT hold in {} of {} trials: {}. It depends most on {}, so {}{}", subject,
                                  upsets, variants.size(), describe(worst), worst.assumption, worst.advice, untested);
    return robustness;
  }

  const Study& study_;
  const Analysis& analysis_;
  const Simulator& simulate_;
  Standing standing_;
  std::vector<std::size_t> leaders_;  // places in the standing
};

Robustness test_setting(const Study& study, const Analysis& analysis, const Contest& setting,
                        const Simulator& simulate) {
  if (!setting.verdicts.front().is_tested) return {.text = "not tested: there is no verdict"};
  if (study.request(setting.members.front() * study.runs).engine != "simgrid")
    return {.text = "not tested: that takes the simgrid engine"};
  return VerdictTest(study, analysis, setting, simulate).run();
}

std::string tally(const std::vector<Contest>& settings) {
  if (settings.size() == 1) return settings.front().robustness.value().text;
  const auto holds = [](const Contest& setting) { return setting.robustness.value().holds; };
  const auto upset = std::ranges::find(settings, std::optional(false), holds);
  const auto untested = std::ranges::count(settings, std::optional<bool>(), holds);
  return fmt::format("the verdict holds in {} of {} settings", std::ranges::count(settings, std::optional(true), holds),
                     settings.size()) +
         (untested > 0 ? fmt::format(", and {} are not settled", untested) : "") +
         (upset == settings.end() ? "" : fmt::format("; at {}, {}", upset->label, upset->robustness.value().text));
}

}  // namespace

void check_robust(const Study& study) {
  if (study.policy_count() < 2) reject("robust tests a verdict, so it needs two schedulers or more");
  if (study.runs < 2) reject("robust tests a verdict, so it needs two runs or more");
  if (std::ranges::count(study.factors[study.engine_factor()].levels, "simgrid", &Level::text) == 0)
    reject("robust needs the simgrid engine");
}

void test_verdicts(const Study& study, Analysis& analysis, const Simulator& simulate) {
  for (Contest& setting : analysis.settings) setting.robustness = test_setting(study, analysis, setting, simulate);
  analysis.headline.push_back({"robust", tally(analysis.settings)});
}

}  // namespace dagcast
