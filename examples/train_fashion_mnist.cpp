// Really trains dagcast's own task graphs on Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017), with the native engine.
// It exits with 1 if the test accuracy is not over 80%.
//
// Usage: train-fashion-mnist mlp|dahl-cnn [FOLDER]

#include <fmt/core.h>
#include <zlib.h>

#include <map>

#include "core/error.hpp"
#include "importers/load.hpp"
#include "sim/engines/native/helper/runner.hpp"
#include "sim/engines/native/helper/topology.hpp"

namespace dagcast {
namespace {

constexpr std::size_t kPixels = std::size_t{28} * 28;
// The samples in one run of the graph. The weights stay from run to run.
constexpr std::size_t kSamplesPerRun = 5000;

struct Recipe {
  std::string options;
  double learning_rate;  // for each sample
};

const std::map<std::string, Recipe> kRecipes{{"mlp", {"batch=50,microbatch=25", 0.001}},
                                             {"dahl-cnn", {"image=28x28x1,classes=10,batch=20,microbatch=10", 0.002}}};

std::vector<unsigned char> read_idx(const std::string& path, int header_bytes, std::size_t bytes) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rb"), gzclose);
  std::vector<unsigned char> values(bytes);
  if (!file || gzseek(file.get(), header_bytes, SEEK_SET) < 0 ||
      gzfread(values.data(), 1, bytes, file.get()) != bytes) {
    reject("{}: cannot read it; Debian's package is dataset-fashion-mnist", path);
  }
  return values;
}

struct DataSet {
  DataSet(const std::string& stem, std::size_t samples)
      : pixels(read_idx(stem + "-images-idx3-ubyte.gz", 16, samples * kPixels)),
        labels(read_idx(stem + "-labels-idx1-ubyte.gz", 8, samples)) {
    if (std::ranges::max(labels) > 9) reject("{}: these are not the labels of ten classes", stem);
  }

  std::vector<unsigned char> pixels;
  std::vector<unsigned char> labels;
};

LossTotals pass_over(const DataSet& set, native::Runner& runner) {
  Computation& values = runner.computation();
  auto pixel = set.pixels.begin();
  for (auto label = set.labels.begin(); label != set.labels.end();) {
    for (DataId data = 0; data < values.graph().data_count(); ++data) {
      const std::string name = values.graph().data_name(data);
      if (name.starts_with("input(")) {
        for (float& value : values.values<float>(data)) value = static_cast<float>(*pixel++) / 255;
      } else if (name.starts_with("labels(")) {
        for (std::int32_t& value : values.values<std::int32_t>(data)) value = *label++;
      }
    }
    runner.run({.scheduler = "lws"});
  }
  return runner.take_losses();
}

double train(const std::string& network, const std::string& folder) {
  const DataSet training(folder + "/train", 60000);
  const DataSet test(folder + "/t10k", 10000);
  const Recipe& recipe = kRecipes.at(network);
  const auto cores = static_cast<std::uint32_t>(std::min<std::size_t>(2, native::this_machine().cores.size()));
  const Scenario scenario(
      Platform{.groups = {{.name = "cpu", .count = cores, .peak_flops_per_s = {{Precision::fp32, 5e10}}}}},
      load_workload(fmt::format("{}:{},precision=fp32,warmup=0,samples={}", network, recipe.options, kSamplesPerRun)));
  native::Runner runner(scenario);
  runner.computation().fill(1);
  for (const double rate : {recipe.learning_rate, recipe.learning_rate / 4}) {
    runner.computation().learning_rate = rate;
    const LossTotals totals = pass_over(training, runner);
    fmt::print("{}: an epoch with a mean loss of {:.3f}\n", network, totals.loss / static_cast<double>(totals.rows));
  }
  runner.computation().learning_rate = 0;
  const LossTotals totals = pass_over(test, runner);
  return static_cast<double>(totals.correct_rows) / static_cast<double>(totals.rows);
}

}  // namespace
}  // namespace dagcast

int main(int argc, char** argv) {
  try {
    if (argc < 2 || !dagcast::kRecipes.contains(argv[1]))
      dagcast::reject("usage: train-fashion-mnist mlp|dahl-cnn [FOLDER]");
    const double accuracy = dagcast::train(argv[1], argc > 2 ? argv[2] : "/usr/share/datasets/fashion-mnist");
    fmt::print("{}: test accuracy {:.1f}%\n", argv[1], 100 * accuracy);
    return accuracy > 0.8 ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
