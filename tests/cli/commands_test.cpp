#include "core/io/files.hpp"
#include "sim/json.hpp"
#include "support/fixtures.hpp"

namespace dagcast::test {
namespace {

const std::string kSmall = "--platform mirage --workload cholesky:tiles=6 ";

TEST(RunCommand, PrintsOneJsonObjectWithTheFixedFields) {
  const std::string arguments = "run " + kSmall + "--scheduler dmdas --noise 2% --json --seed ";
  const Outcome outcome = dagcast(arguments + "3");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json result = Json::parse(outcome.out);
  for (const char* field : {"makespan_s", "energy_j", "tasks", "transferred_bytes", "evictions", "lower_bound_s"}) {
    EXPECT_TRUE(result.at(field).is_number()) << field;
  }
  EXPECT_EQ(result["tasks"], 56);
  EXPECT_EQ(result["eviction"], "starpu");
  EXPECT_EQ(dagcast(arguments + "3").out, outcome.out);
  EXPECT_NE(Json::parse(dagcast(arguments + "4").out)["makespan_s"], result["makespan_s"]);
}

TEST(RunCommand, UnknownEnergyIsNullAndNamesTheGroup) {
  const std::string arguments = "run " + kSmall + "--scheduler darts --set devices.cpu.idle_power=null";
  EXPECT_TRUE(Json::parse(dagcast(arguments + " --json").out).at("energy_j").is_null());
  EXPECT_TRUE(mentions(dagcast(arguments).out, {"unknown: no power figures for cpu", "eviction luf"}));
}

TEST(RunCommand, NamesStayTextInTheTrace) {
  const ScratchFolder scratch;
  const std::string graph = scratch.write("g.yaml", R"(format: 1
data: {"x\ny": {size: 1MB}}
tasks: [{name: '</script>', update: "x\ny", time: &t {gpu: 1ms}}, {name: '=1+1', time: *t}, {name: 'a,"b"', time: *t}])");
  ASSERT_EQ(dagcast("run --platform h100 --scheduler eager --workload " + graph + " --trace " + scratch.path("t.json"))
                .status,
            0);
  EXPECT_EQ(dagcast("run --platform h100 --scheduler eager --workload " + graph + " --trace " + graph).status, 2);
  std::set<std::string> slices;
  const Json trace = Json::parse(read_file(scratch.path("t.json")));
  for (const Json& event : trace["traceEvents"]) {
    if (event["ph"] == "X" && event["cat"] != "overhead") slices.insert(event["name"].get<std::string>());
    if (event.value("cat", "") == "task") {
      EXPECT_NEAR(event["dur"].get<double>(), 1000, 1e-3);
    }
  }
  EXPECT_EQ(slices, (std::set<std::string>{"</script>", "=1+1", "a,\"b\"", "x\ny"}));
}

TEST(Commands, BadInputExitsWith2AndPrintsNoResult) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"run " + kSmall + "--scheduler dmads", "did you mean 'dmdas'"},
      {"run " + kSmall + "--scheduler dmdas:bta=2", "did you mean 'beta'"},
      {"run " + kSmall + "--scheduler eager --eviction lur", "did you mean"},
      {"run " + kSmall + "--schedular eager", "did you mean '--scheduler'"},
      {"run " + kSmall + "--scheduler eager --noise 5", "no unit"},
      {"run " + kSmall + "--scheduler eager --seed -1", "--seed"},
      {"run " + kSmall + "--scheduler eager --engine simgird", "did you mean 'simgrid'"},
      {"run " + kSmall + "--scheduler eager --trace /no/such/folder/t.json", "cannot write"},
      {"run " + kSmall + "--scheduler eager --set runtime.eviction=fifo", "runtime.eviction"},
      {"run " + kSmall + "--scheduler eager >/dev/full", "cannot write"},
      {"run --platform mirage --workload missing.yaml --scheduler eager", "no such workload file"},
      {"compare " + kSmall + "--scheduler eager --scheduler dmdas:beta=-1", "negative"},
      {"compare " + kSmall + "--scheduler eager --runs 0", "--runs"},
      {"import /no/such/folder --out x.yaml", "no such file"},
      {"list platform", "did you mean 'platforms'"},
      {"rnu", "did you mean 'run'"}};
  for (const auto& [arguments, cause] : cases) {
    const Outcome outcome = dagcast(arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_EQ(outcome.out, "");
    EXPECT_TRUE(mentions(outcome.err, {cause}));
  }
}

TEST(Commands, AStuckSimulationExitsWith3) {
  for (const std::string command : {"run", "compare"}) {
    const Outcome outcome = dagcast(
        command +
        " --platform h100 --workload resnet18 --scheduler dmdas --set memory=200MiB --set devices.gpu.memory=400MiB");
    EXPECT_EQ(outcome.status, 3);
    EXPECT_TRUE(mentions(outcome.err, {"stuck", "waits for", "host RAM"}));
  }
}

TEST(CompareCommand, NamesAClearWinnerAndMatchesSingleRuns) {
  const std::string arguments = "compare " + kSmall + "--scheduler ws --scheduler dmdas --runs 5 --seed 11 --json";
  const Outcome outcome = dagcast(arguments + " --jobs 1");
  const Json comparison = Json::parse(outcome.out);
  EXPECT_EQ(comparison["makespan_verdict"]["winner"], "dmdas");
  EXPECT_EQ(comparison["energy_verdict"]["winner"], "dmdas");
  const Json single = Json::parse(dagcast("run " + kSmall + "--scheduler dmdas --noise measured --seed 13 --json").out);
  EXPECT_EQ(comparison["schedulers"][1]["makespan_s"]["runs"][2], single["makespan_s"]);
  EXPECT_EQ(dagcast(arguments + " --jobs 3").out, outcome.out);
}

TEST(CompareCommand, FindsNoClearDifferenceBetweenEquals) {
  const ScratchFolder scratch;
  const Outcome outcome =
      dagcast("compare " + kSmall + "--scheduler dmdas --scheduler dmdas:beta=1 --trace " + scratch.path("t.json"));
  EXPECT_TRUE(mentions(outcome.out, {"no clear difference", "+/-"}));
  EXPECT_EQ(read_file(scratch.path("t.1-dmdas.json")), read_file(scratch.path("t.2-dmdas.json")));
  EXPECT_TRUE(mentions(dagcast("compare " + kSmall + "--scheduler dmdas --scheduler ws --runs 1").out,
                       {"no clear difference"}));
}

TEST(ListCommand, PrintsAPresetAsAFileThatRunsAlike) {
  EXPECT_TRUE(mentions(dagcast("list").out, {"sirocco", "resnet50", "darts", "belady", "estimates"}));
  const ScratchFolder scratch;
  const std::string copy = scratch.write("p.yaml", dagcast("list platforms mirage").out);
  EXPECT_EQ(run({copy, "lu:tiles=5", "lws"}).makespan_s, run({"mirage", "lu:tiles=5", "lws"}).makespan_s);
}

TEST(ImportCommand, WritesAPlatformAndSaysWhatItAssumed) {
  SKIP_WITHOUT_SHARED_DATA();
  const ScratchFolder scratch;
  const Outcome outcome =
      dagcast("import " + shared_path("samples/starpu/sampling:host=sirocco") + " --out " + scratch.path("p.yaml"));
  EXPECT_TRUE(mentions(outcome.out, {"24 cores and 4 CUDA devices", "assumed"}));
  EXPECT_NEAR(run({scratch.path("p.yaml"), "cholesky:tiles=24", "dmdas"}).makespan_s, 0.679, 0.0679);
}

}  // namespace
}  // namespace dagcast::test
