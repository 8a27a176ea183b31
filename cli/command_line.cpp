// The command line's grammar, and the exit status. This is the only file that includes CLI11, which is slow to compile.

#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <csignal>
#include <cstdio>

#include "cli/commands.hpp"
#include "conformance/suite.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "core/units.hpp"
#include "sim/engines/versions.hpp"
#include "sim/hosting/messages.hpp"
#include "sim/hosting/plugins.hpp"
#include "study/batch.hpp"
#include "study/study_file.hpp"

namespace dagcast {
namespace {

template <class Target, class Parser>
CLI::Option* add_parsed(CLI::App& command, const std::string& flag, Target& target, Parser parser,
                        const std::string& help) {
  const auto assign = [&target, flag, parser](const std::string& text) {
    target = with_place([&] { return std::string(flag); }, [&] { return parser(text); });
  };
  return command.add_option_function<std::string>(flag, assign, help);
}

// CLI11 would read "010" as octal, and "-1" as a huge unsigned number.
template <class Number>
CLI::Option* add_number(CLI::App& command, const std::string& flag, Number& target, std::int64_t min, std::int64_t max,
                        const std::string& help) {
  const auto parser = [min, max](const std::string& text) { return parse_integer(text, min, max); };
  return add_parsed(command, flag, target, parser, help)->type_name("N")->default_str(std::to_string(target));
}

// A command gets its options only once it is named. Setting up those of all would add a tenth to a small run.
const CLI::App* add_command(CLI::App& app, const char* name, const char* summary,
                            std::function<void(CLI::App&)> add_options) {
  CLI::App* command = app.add_subcommand(name, summary);
  return command->preparse_callback([command, add = std::move(add_options)](std::size_t) { add(*command); });
}

void add_plugin_option(CLI::App& command) {
  command
      .add_option_function<std::vector<std::string>>("--plugin", load_plugins, "A library of policies; may be repeated")
      ->type_name("FILE")
      ->allow_extra_args(false);
}

constexpr const char* kRuntimeHelp = "The software's overheads and habits, by name or file; by default the platform's";

constexpr const char* kSchedulerHelp = "Scheduling policy; without one, a network runs as PyTorch runs it";

std::string refuse_empty(const std::string& text) { return text.empty() ? "it is empty" : ""; }

void add_force_flag(CLI::App& command, bool& force) {
  command.add_flag("--force", force, "Replace an output that dagcast did not write, or that has been changed");
}

void add_scenario_options(CLI::App& command, RunRequest& request, bool& as_json) {
  command.add_option("--platform", request.platform,
                     "A preset, a platform file, or a file to import; by default a trace's own machine");
  command.add_option("--workload", request.workload, "A generator, a task-graph or network file, or a file to import")
      ->required();

  command.add_option("--set", request.overrides, "Change a field of the platform; may be repeated")
      ->type_name("PATH=VALUE")
      ->allow_extra_args(false);

  command.add_flag("--json", as_json, "Print JSON in place of tables");
}

void add_run_options(CLI::App& command, RunRequest& request, bool& as_json) {
  add_scenario_options(command, request, as_json);
  add_number(command, "--seed", request.seed, 0, kLargestSeed, "Seed of the noise and of random choices");
  add_plugin_option(command);
}

void add_simulation_options(CLI::App& command, RunRequest& request, std::string& report_path, bool& as_json) {
  add_run_options(command, request, as_json);
  command.add_option("--eviction", request.eviction, "Eviction policy; by default the scheduler's usual partner");
  command.add_option("--engine", request.engine, "simgrid, starpu or native")->capture_default_str();
  command
      .add_option("--noise", request.noise, "none, measured, or a standard deviation such as 2%; may end in ,bias=20%")
      ->capture_default_str();
  command.add_option("--trace", request.trace_path, "Write a Chrome/Perfetto trace, or a Paje one for FILE.paje")
      ->type_name("FILE");
  command.add_option("--report", report_path, "Write a report, as one HTML file")->type_name("FILE");
  add_force_flag(command, request.force);
}

constexpr const char* kRobustHelp = "Test the verdict against the errors of costs and links, and on other runtimes";
constexpr const char* kFiguresHelp = "Also draw figures for a paper, as PDF and SVG";

CLI::Option* add_executor_options(CLI::App& command, Executor& executor) {
  add_number(command, "--jobs", executor.jobs, 1, kMostSeeds * 10,
             "Runs at once; by default all cores, or 16 array tasks on Slurm")
      ->default_str("");
  auto* name = command.add_option("--executor", executor.name, "local or slurm")->capture_default_str();
  command
      .add_option("--sbatch", executor.sbatch_options,
                  "An option for sbatch, as in --sbatch=--time=30; may be repeated")
      ->type_name("OPTION")
      ->allow_extra_args(false);
  return name;
}

const CLI::App* add_search_command(CLI::App& app, SearchRequest& request, SearchFlags& flags, bool& as_json) {
  return add_command(app, "search", "Find the best point of a grid, without running all of it", [&](CLI::App& command) {
    command.add_option("file", request.path, "A study file with the block 'search'; or give its fields as flags");
    const auto add = [&](const char* flag, std::vector<std::string>& values, const char* type, const char* help) {
      return command.add_option(flag, values, help)->type_name(type)->allow_extra_args(false)->check(refuse_empty);
    };
    add("--platform", flags.fields["platforms"], "NAME|FILE", "A platform; this and the next seven may be repeated");
    add("--workload", flags.fields["workloads"], "NAME|FILE", "A workload");
    add("--runtime", flags.fields["runtimes"], "NAME|FILE", kRuntimeHelp);
    add("--scheduler", flags.fields["schedulers"], "NAME", kSchedulerHelp);
    add("--eviction", flags.fields["evictions"], "NAME", "Eviction policy");
    add("--set", flags.fixed, "PATH=VALUE", "Change a field of the platform");
    add("--vary", flags.varied, "PATH=VALUES",
        "A list such as 1,2,4, a range such as '1GiB to 8GiB by 64MiB', or workload.plan=all");
    add("--pair", flags.pairs, "PATH,PATH", "Varied paths that take their values in step");
    add("--minimize,--minimise", flags.goal["minimize"], "FIGURE",
        "time, energy, cost, another figure, or a varied path");
    add("--maximize,--maximise", flags.goal["maximize"], "FIGURE", "Such as samples_per_s");
    add("--limit", flags.goal["limits"], "LIMIT", "Such as 'time <= 2s' or 'time <= best + 10%'; may be repeated");
    add("--points", flags.goal["points"], "N", "The most points to try; by default a seventh of all, from 48 to 400");
    add("--points-per-round", flags.goal["points_per_round"], "N", "Points that are run side by side");
    add("--price-per-kwh", flags.fields["price_per_kwh"], "PRICE", "For a cost");
    add("--price-per-gpu-hour", flags.goal["price_per_gpu_hour"], "PRICE", "Likewise");
    add("--runs", flags.fields["runs"], "N", "Fresh seeds for each finalist; 10 by default");
    add("--seed", flags.fields["seed"], "N", "The seed of each point's first run; 1 by default");
    add("--noise", flags.fields["noise"], "NOISE", "As for run; measured by default");
    command.add_option("--out", request.out_folder, "The folder for the results; a search resumes there")
        ->type_name("DIR")
        ->check(refuse_empty);
    add_executor_options(command, request.executor);
    command.add_flag("--figures", request.wants_figures, kFiguresHelp);
    command.add_flag("--json", as_json, "Print JSON in place of tables");
    add_force_flag(command, request.force);
    add_plugin_option(command);
    command.footer(
        "Examples:\n  dagcast search examples/searches/power-cap.yaml --out power-cap\n"
        "  dagcast search --platform dgx-h100 --workload llama3-8b:batch=32 --vary workload.plan=all --minimize time");
  });
}

const CLI::App* add_study_command(CLI::App& app, StudyRequest& request) {
  return add_command(app, "study", "Run a grid of simulations, and report on it", [&](CLI::App& command) {
    command.add_option("file", request.path, "The study file")->required();
    command.add_option("--out", request.out_folder, "The folder for the results; a study resumes there")
        ->type_name("DIR");
    auto* dry_run = command.add_flag("--dry-run", request.dry_run, "Only check and count the runs");
    auto* executor = add_executor_options(command, request.executor);
    command.add_flag("--robust", request.is_robust, kRobustHelp);
    command.add_flag("--figures", request.wants_figures, kFiguresHelp);
    auto* shard =
        add_parsed(command, "--shard", request.shard, parse_shard, "Do only this part of the runs, counted from 1")
            ->type_name("I/N")
            ->excludes(executor);
    command.add_flag("--listed", request.is_listed)->needs(shard)->group("");
    command.add_option("--merge", request.merged_folders, "Take the runs from these shards' folders, and start none")
        ->type_name("DIR")
        ->excludes(executor, shard, dry_run);
    auto* check = command
                      .add_option("--check", request.baseline_path,
                                  "Exit 1 if a result is clearly worse than in this results.csv")
                      ->type_name("BASELINE.csv")
                      ->check([](const std::string& path) { return path.empty() ? "the path is empty" : ""; })
                      ->excludes(shard);
    add_parsed(command, "--tolerance", request.tolerance, parse_percentage, "How much worse it may be")
        ->type_name("N%")
        ->default_str("2%")
        ->needs(check);
    command.add_option("--junit", request.junit_path, "Write a JUnit test case for each configuration")
        ->type_name("FILE")
        ->excludes(shard);
    add_force_flag(command, request.force);
    add_plugin_option(command);
    command.footer("Example:\n  dagcast study examples/studies/gpu-memory.yaml --out gpu-memory");
  });
}

const CLI::App* add_calibrate_command(CLI::App& app, CalibrationRequest& request, bool& only_lists) {
  return add_command(app, "calibrate", "Measure this machine into a platform file", [&](CLI::App& command) {
    auto* workload = command.add_option("--workload", request.workload, "Whose kernels to measure");
    auto* out =
        command.add_option("--out", request.output_path, "The platform file to write, or to add to")->type_name("FILE");
    auto* quick = command.add_flag("--quick", request.quick, "Fewer calls and shapes, and no power");
    auto* only = command.add_option("--only", request.only, "Measure just the cpu, or just the gpu")->type_name("KIND");
    const auto is_pytorch = [](const std::string& name) {
      if (name != kPytorchRuntime && name != "starpu")
        throw InputError(unknown_name("runtime to calibrate", name, {"pytorch", "starpu"}));
      return name == kPytorchRuntime;
    };
    auto* runtime = add_parsed(command, "--runtime", request.through_pytorch, is_pytorch,
                               "pytorch to measure only through PyTorch, on a GPU or else on one core")
                        ->type_name("NAME");
    command.add_flag("--list", only_lists, "Only print the kernels and shapes, to measure on another machine")
        ->needs(workload)
        ->excludes(out, only);
    command.add_option("--samples", request.sample_paths, "Fit these raw samples, and measure nothing")
        ->type_name("FILE")
        ->excludes(workload, quick, only, runtime);
    command.footer("Example:\n  dagcast calibrate --workload cholesky:tiles=8,tile=320 --out mine.yaml --quick");
  });
}

const CLI::App* add_conform_command(CLI::App& app, ConformRequest& request) {
  return add_command(app, "conform", "Check that policies keep their contract", [&](CLI::App& command) {
    add_plugin_option(command);
    command.add_option("--scheduler", request.schedulers, "One to check; by default all the plug-ins' policies")
        ->allow_extra_args(false);
    command.add_option("--eviction", request.evictions, "Likewise")->allow_extra_args(false);
    add_number(command, "--cases", request.cases, 1, kMostSeeds, "Random machines and graphs");
    command.add_option("--out", request.out_folder, "Where to write the files of a case that fails")->type_name("DIR");
    add_force_flag(command, request.force);
    command.footer(
        "Examples:\n  dagcast conform --plugin mine.so\n  dagcast conform --scheduler dmdas:beta=2 --cases 4");
  });
}

// CLI11 reports a missing option first, which hides the misspelt word that caused it.
std::string explain(const CLI::App& app, const CLI::ParseError& error) {
  const std::vector<std::string> leftovers = app.remaining(true);
  if (leftovers.empty()) return error.what();
  std::vector<std::string> known;
  if (app.get_subcommands().empty()) {
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
    return unknown_name("command", leftovers.front(), known);
  }
  for (const CLI::Option* option : app.get_subcommands().front()->get_options()) known.push_back(option->get_name());
  return unknown_name("argument", leftovers.front().substr(0, leftovers.front().find('=')), known);
}

int dispatch(const std::vector<std::string>& arguments) {
  CLI::App app("Predicts the makespan and energy of a task graph under a scheduler.", "dagcast");
  app.set_version_flag("--version", "dagcast " + versions().dagcast);
  app.require_subcommand(1);
  app.footer(
      "Examples:\n  dagcast list\n  dagcast run --platform sirocco --workload cholesky:tiles=24 --scheduler dmdas\n"
      "  dagcast compare --help\n\n"
      "Exit status: 0 done, 1 a check failed, 2 bad input, 3 the simulation could not finish,\n"
      "4 a check needs more runs.");
  bool as_json = false;

  RunRequest single;
  std::string report_path;
  const CLI::App* run = add_command(app, "run", "Simulate one run", [&](CLI::App& command) {
    command.add_option("--scheduler", single.scheduler, kSchedulerHelp)->check(refuse_empty);
    command.add_option("--runtime", single.runtime, kRuntimeHelp)->type_name("NAME|FILE")->check(refuse_empty);
    add_simulation_options(command, single, report_path, as_json);
    command.footer(
        "Examples:\n  dagcast run --platform h100 --workload llama3-1b\n  dagcast run --platform sirocco --workload "
        "cholesky:tiles=24 --scheduler dmdas");
  });

  ComparisonRequest several{
      .common = {.noise = "measured"}, .runs = 10, .jobs = std::min<unsigned>(available_cores(), kMostJobs)};
  const CLI::App* compare =
      add_command(app, "compare", "Compare schedulers over the same seeds", [&](CLI::App& command) {
        command.add_option("--scheduler", several.schedulers, "Scheduling policy; repeat it")
            ->check(refuse_empty)
            ->allow_extra_args(false);
        command
            .add_option("--runtime", several.runtimes,
                        std::string(kRuntimeHelp) + "; may be repeated, and pytorch joins the schedulers")
            ->type_name("NAME|FILE")
            ->check(refuse_empty)
            ->allow_extra_args(false);
        add_simulation_options(command, several.common, several.report_path, as_json);
        add_number(command, "--runs", several.runs, 1, kMostSeeds, "Seeds per scheduler, counted up from --seed");
        add_number(command, "--jobs", several.jobs, 1, kMostJobs, "Runs at once");
        add_parsed(command, "--price-per-kwh", several.price_per_kwh, parse_price, "Also give the cost of the energy")
            ->type_name("PRICE");
        command.add_flag("--robust", several.is_robust, kRobustHelp);
        command.add_option("--figures", several.figures_folder, "Write figures and tables for a paper in this folder")
            ->type_name("DIR")
            ->check(refuse_empty);
        command.footer(
            "Example:\n  dagcast compare --platform h100 --workload gpt2 --scheduler dmdas --scheduler darts");
      });

  const CLI::App* costs =
      add_command(app, "costs", "List a workload's kernels, with their costs on a platform", [&](CLI::App& command) {
        command.add_option("--runtime", single.runtime, kRuntimeHelp)->type_name("NAME|FILE")->check(refuse_empty);
        add_scenario_options(command, single, as_json);
        command.footer("Example:\n  dagcast costs --platform h100 --workload llama3-1b");
      });

  StudyRequest grid;
  const CLI::App* study = add_study_command(app, grid);

  SearchRequest question;
  SearchFlags space;
  const CLI::App* search = add_search_command(app, question, space, as_json);

  CalibrationRequest calibration;
  bool only_lists = false;
  const CLI::App* calibrate = add_calibrate_command(app, calibration, only_lists);

  RealRuns real_runs;
  const CLI::App* validate =
      add_command(app, "validate", "Really run a workload, beside its prediction", [&](CLI::App& command) {
        auto* validated = command.add_option("--scheduler", single.scheduler, kSchedulerHelp)->check(refuse_empty);
        command.add_option("--runtime", single.runtime, kRuntimeHelp)->type_name("NAME|FILE")->check(refuse_empty);
        add_run_options(command, single, as_json);
        auto* count = add_number(command, "--runs", real_runs.count, 1, kMostSeeds, "Real runs");
        auto* lists = command.add_flag("--list", real_runs.only_lists, "Only print the step, for dagcast_measure.py")
                          ->excludes(validated);
        command.add_option("--samples", real_runs.samples_path, "Take the real runs from that script's file")
            ->type_name("FILE")
            ->excludes(validated, lists, count);
        command.footer(
            "Example:\n  dagcast validate --platform mine.yaml --workload cholesky:tiles=12,tile=320 --scheduler lws");
      });

  std::string source;
  std::string output_path;
  bool force = false;
  std::string wanted;
  const CLI::App* import = add_command(app, "import", "Convert another tool's files", [&](CLI::App& command) {
    command.add_option("source", source, "A file or folder, with any options; see: dagcast list importers")->required();
    command.add_option("--out", output_path, "FILE.yaml, FILE.json or FILE.dot, with .gz to compress it")
        ->required()
        ->type_name("FILE");
    add_force_flag(command, force);
    command.add_option("--as", wanted, "workload or platform, for a file that holds both; by default the first")
        ->type_name("KIND");
    command.footer(
        "Examples:\n  dagcast import model.onnx:batch=64 --out model.yaml\n  dagcast import lstopo.xml --out "
        "mine.yaml");
  });

  std::string host;
  std::string workload;
  const CLI::App* exporter =
      add_command(app, "export", "Write a workload's tasks, or a platform's models for StarPU", [&](CLI::App& command) {
        auto* exported = command.add_option("--workload", workload, "Anything that run takes");
        command.add_option("--platform", source, "A preset or a platform file")->excludes(exported);
        command
            .add_option("--out", output_path,
                        "FILE.yaml, FILE.json or FILE.dot for a workload; a StarPU sampling folder for a platform")
            ->required()
            ->type_name("PATH");
        command.add_option("--host", host, "The machine's name for StarPU; by default the platform's")
            ->type_name("NAME")
            ->excludes(exported);
        add_force_flag(command, force);
        command.footer("Example:\n  dagcast export --workload cholesky:tiles=4 --out cholesky.dot");
      });

  ConformRequest policies{.cases = conformance::kUsualCases};
  const CLI::App* conform = add_conform_command(app, policies);

  std::string kind;
  std::string name;
  const CLI::App* list = add_command(app, "list", "Show what is built in", [&](CLI::App& command) {
    command.add_option("kind", kind,
                       "platforms, runtimes, gpus, workloads, schedulers, evictions, engines, kernels or importers");
    command.add_option("name", name, "One of them, in full: a preset's file, or the options of the others");
    add_plugin_option(command);
    command.footer("Examples:\n  dagcast list workloads resnet50\n  dagcast list platforms sirocco > mine.yaml");
  });

  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    reject("{}\nRun with --help for the usage.", explain(app, error));
  }
  ExitStatus status = kDone;
  if (study->parsed()) status = study_command(grid);
  if (search->parsed()) status = search_command(question, space, as_json);
  if (conform->parsed()) status = conform_command(policies);
  if (run->parsed()) run_command(single, report_path, as_json);
  if (compare->parsed()) compare_command(several, as_json);
  if (costs->parsed()) costs_command(single, as_json);
  if (calibrate->parsed()) calibrate_command(calibration, only_lists);
  if (validate->parsed()) validate_command(single, real_runs, as_json);
  if (exporter->parsed()) export_command(source, workload, output_path, host, force);
  if (import->parsed()) import_command(source, output_path, wanted, force);
  if (list->parsed()) list_command(kind, name);
  if (std::fflush(stdout) != 0) reject("cannot write to standard output");
  return status;
}

// The Python package names itself so: a long study must not outlive a notebook that was killed.
void follow_caller() {
  constexpr const char* kVariable = "DAGCAST_CALLER";
  if (const char* caller = std::getenv(kVariable)) die_with(static_cast<pid_t>(parse_integer(caller, 1, INT32_MAX)));
  unsetenv(kVariable);
}

}  // namespace

int run_command_line(const std::vector<std::string>& arguments) {
  // A quota on the size of files is then an error with a message, like a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    follow_caller();
    return dispatch(arguments);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "dagcast: error: %s\n", describe_failure(error).c_str());
    return dynamic_cast<const InputError*>(&error) != nullptr ? kBadInput : kCouldNotFinish;
  }
}

}  // namespace dagcast
