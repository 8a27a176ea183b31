#include <fmt/core.h>

#include <regex>

#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "core/error.hpp"
#include "core/io/yaml.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace dagcast {
namespace {

constexpr const char* kFlagsOrigin = "the flags";

std::string as_list(const std::vector<std::string>& items) {
  std::vector<std::string> texts;
  std::ranges::transform(items, std::back_inserter(texts), yaml_string);
  return texts.size() == 1 ? texts.front() : "[" + join(texts) + "]";
}

std::string as_entries(const std::map<std::string, std::vector<std::string>>& fields, const char* indent) {
  std::string text;
  for (const auto& [key, values] : fields)
    text += values.empty() ? "" : fmt::format("{}{}: {}\n", indent, key, as_list(values));
  return text;
}

// As with --set, a value is YAML. A list needs no brackets.
std::string as_block(const char* key, const std::vector<std::string>& assignments, bool holds_lists) {
  std::string text = assignments.empty() ? "" : fmt::format("{}:\n", key);
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos || assignment.find('\n') != std::string::npos)
      reject("--{} {}: write it as PATH={}", key, quote(assignment),
             holds_lists ? "VALUE,VALUE or 'PATH=1 to 8 by 1'" : "VALUE");
    const std::string value(trim(assignment.substr(equals + 1)));
    if (assignment.starts_with(kPlanPath) && value.find(',') != std::string::npos &&
        value.find_first_of("\"'[") == std::string::npos)
      reject("--vary {}: a comma could end an option or a plan, so put each plan in quotes of its own",
             quote(assignment));
    text += fmt::format("  {}: {}\n", yaml_string(trim(assignment.substr(0, equals))),
                        holds_lists && !value.starts_with('[') ? "[" + value + "]" : value);
  }
  return text;
}

std::string study_text(const SearchFlags& flags) {
  std::string pairs;
  for (const std::string& pair : flags.pairs)
    pairs += fmt::format("{}  - [{}]\n", pairs.empty() ? "pair:\n" : "", pair);
  const std::string goal = as_entries(flags.goal, "  ");
  return as_entries(flags.fields, "") + as_block("set", flags.fixed, false) + as_block("vary", flags.varied, true) +
         pairs + (goal.empty() ? "" : "search:\n" + goal);
}

SearchOutcome search_by_flags(SearchRequest request, const SearchFlags& flags) {
  if (flags.fields.at("workloads").empty()) reject("give a study file, or --workload with --vary and --minimize");
  if (flags.goal.at("minimize").empty() && flags.goal.at("maximize").empty())
    reject("--minimize or --maximize is required");
  request.path = kFlagsOrigin;
  request.text = "format: 1\nname: search\n" + study_text(flags);
  try {
    return run_search(request, make_listener(true));
  } catch (const InputError& error) {
    // The user wrote no such lines.
    static const std::regex kLine(std::string(kFlagsOrigin) + "(:[0-9]+)*: ");
    throw InputError(std::regex_replace(error.what(), kLine, ""));
  }
}

void print_search(const SearchRequest& request, const SearchOutcome& outcome) {
  const Study& study = outcome.study;
  const Answer& answer = outcome.answer;
  std::size_t tried = 0;
  std::vector<std::string> counts;
  for (const auto& [status, count] : outcome.statuses) {
    tried += count;
    counts.push_back(fmt::format("{} {}", count, status == "does not fit" && count > 1 ? "do not fit" : status));
  }
  print_table({{"goal", answer.goal_text},
               {"space", fmt::format("{} points: {}", format_count(study.valid_count()), describe_axes(study))},
               {"tried", fmt::format("{} points: {}", tried, join(counts))},
               {"runs", fmt::format("{}, with {} fresh seeds for each finalist; {} were done before", outcome.runs,
                                    study.runs, outcome.runs - outcome.started_runs)}},
              2);
  std::vector<Row> rows{{}, {"finalist"}};
  for (const Figure* figure : answer.figures) rows.back().emplace_back(figure->name);
  for (const Finalist& finalist : answer.finalists) {
    Row& row = rows.emplace_back(Row{finalist.label});
    for (std::size_t index = 0; index < answer.figures.size(); ++index)
      row.push_back(with_margin(finalist.figures[index], answer.figures[index]->format));
    if (!finalist.is_within_limits) row.emplace_back("beyond a limit");
  }
  if (!answer.finalists.empty()) print_table(rows, 1);
  rows = {{}, {"best", answer.text}};
  if (answer.is_found())
    rows.insert(rows.end(), {{"expected error", outcome.expected_error},
                             {"to run it", command_of(study, answer.finalists.front().point)}});
  if (answer.power_is_estimate) rows.push_back({"energy", "from estimated power"});
  if (!request.out_folder.empty()) rows.push_back({"points", std::filesystem::path(request.out_folder) / "points.csv"});
  print_table(rows, 2);
}

}  // namespace

ExitStatus search_command(const SearchRequest& request, const SearchFlags& flags, bool as_json) {
  if (!request.path.empty() && !study_text(flags).empty())
    reject("give the space and the goal in {} or as flags, not both", request.path);
  const SearchOutcome outcome =
      request.path.empty() ? search_by_flags(request, flags) : run_search(request, make_listener(true));
  print_warnings(outcome.answer.warnings);
  if (as_json) {
    fmt::print("{}", outcome.document);
  } else {
    print_search(request, outcome);
  }
  return outcome.answer.is_found() ? kDone : kCheckFailed;
}

}  // namespace dagcast
