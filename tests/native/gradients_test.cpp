// A step of plain descent at rate 1 moves each weight by its gradient, as the whole task graph computed it.

#include <cmath>
#include <map>

#include "core/random.hpp"
#include "native/real_run.hpp"

namespace dagcast::test {
namespace {

using Gradients = std::map<DataId, std::vector<double>>;

struct Network {
  std::string name;
  std::string text;
  std::string options = {};
};

// A layer with weights comes first, so that the gradient of the next one's input counts too.
std::string on_images(const std::string& layers) {
  return "input: 7x6x2\nlayers: [{name: a, type: conv, filters: 4, kernel: 1}, " + layers +
         ", {type: dense, outputs: 3}]";
}

std::string on_tokens(const std::string& layers) {
  return "tokens: 5\nlayers: [{name: e, type: embedding, vocabulary: 9, outputs: 6}, " + layers + "]";
}

const std::vector<Network> kNetworks{
    {"dense", on_images("{type: flatten}, {type: dense, outputs: 5, bias: false}")},
    {"conv", on_images("{type: conv, filters: 5, kernel: 3x2, stride: 2x1, padding: 1x0}")},
    {"grouped_conv", on_images("{type: conv, filters: 6, kernel: 3, padding: 1, groups: 2, bias: false}")},
    {"split_layers", on_images("{type: conv, filters: 4, kernel: 3, bias: false, split: 2}, {type: bias, split: 2}, "
                               "{type: relu}, {type: maxpool, kernel: 2, split: 2}")},
    {"maxpool", on_images("{type: maxpool, kernel: 3, stride: 2, padding: 1}")},
    {"avgpool", on_images("{type: avgpool, kernel: 2}, {type: global_avgpool}")},
    {"batchnorm", on_images("{type: batchnorm}, {type: gelu}")},
    {"relu_and_dropout", on_images("{type: relu}, {type: dropout}")},
    {"add", on_images("{name: b, type: gelu}, {type: add, inputs: [a, b]}")},
    {"concat", on_images("{name: b, type: conv, filters: 3, kernel: 1}, {type: concat, inputs: [a, b]}")},
    {"attention", on_tokens("{type: position_embedding, positions: 5}, {type: layernorm}, {type: dense, outputs: 18}, "
                            "{type: attention, heads: 2}, {type: dense, outputs: 9}")},
    {"tied_embedding", on_tokens("{type: gelu}, {type: dense, tied_to: e}")},
    {"accumulated", on_images("{type: gelu}"), ",gradients=accumulate"},
    {"recomputed",
     on_images("{type: gelu}, {type: dropout}, {type: batchnorm}, {type: relu}, {type: bias}, {type: gelu}"),
     ",recompute=true"}};

template <class Real>
Gradients descend(RealRun& run) {
  Gradients moves;
  for (DataId data = 0; data < run.scenario.graph.data_count(); ++data) {
    if (!run.scenario.graph.datum(data).temporary &&
        run.scenario.graph.data_name(data).find(".weights") != std::string::npos)
      moves[data] = run.copy_of<Real>(data);
  }
  run.values.learning_rate = 1;
  run.runner.run({.scheduler = "eager"});
  for (auto& [data, move] : moves) std::ranges::transform(move, run.copy_of<Real>(data), move.begin(), std::minus());
  return moves;
}

class Layers : public testing::TestWithParam<Network> {
 protected:
  std::string workload(const std::string& precision, const std::string& optimizer = "sgd") const {
    return fmt::format("{}:batch=5,microbatch=2,warmup=0,precision={},optimizer={}{}",
                       scratch_.write("net.yaml", "format: 1\n" + GetParam().text), precision, optimizer,
                       GetParam().options);
  }

  ScratchFolder scratch_;
};

TEST_P(Layers, GradientsMatchFiniteDifferences) {
  constexpr double kStep = 1e-6;
  RealRun run(workload("fp64"));
  const Gradients gradients = descend<double>(run);
  ASSERT_GE(gradients.size(), 1);
  run.values.learning_rate = 0;
  for (const auto& entry : gradients) {
    // Along a random direction, so that every weight counts.
    double predicted = 0;
    const auto loss_at = [&](double step) {
      run.values.fill(1);
      RandomStream random(7);
      predicted = 0;
      for (std::size_t i = 0; i < entry.second.size(); ++i) {
        const double direction = random.standard_normal();
        run.values.values<double>(entry.first)[i] += step * direction;
        predicted += entry.second[i] * direction;
      }
      run.runner.take_losses();
      run.runner.run({.scheduler = "lws"});
      return run.runner.take_losses().loss;
    };
    const double slope = (loss_at(kStep) - loss_at(-kStep)) / (2 * kStep);
    EXPECT_GT(std::abs(slope), 1e-4);
    EXPECT_NEAR(predicted, slope, 1e-5 * std::abs(slope) + 1e-8) << run.scenario.graph.data_name(entry.first);
  }
}

// Single precision is too coarse for finite differences, and for some layers it is another library's code.
TEST_P(Layers, SinglePrecisionMatchesDouble) {
  RealRun fine(workload("fp64"));
  RealRun coarse(workload("fp32"));
  const Gradients gradients = descend<float>(coarse);
  for (const auto& [data, expected] : descend<double>(fine)) {
    for (std::size_t i = 0; i < expected.size(); ++i)
      ASSERT_NEAR(gradients.at(data)[i], expected[i], 1e-4 * (1 + std::abs(expected[i]))) << data;
  }
}

INSTANTIATE_TEST_SUITE_P(Each, Layers, testing::ValuesIn(kNetworks), [](const auto& test) { return test.param.name; });

TEST(Optimisers, TheFirstStepIsTheGradientForMomentumAndItsSignForAdam) {
  const auto first_step = [](const std::string& optimizer) {
    RealRun run("mlp:image=4x1x1,layers=0,classes=3,batch=2,warmup=0,precision=fp64,optimizer=" + optimizer);
    // Its state is one more datum, so the data's own random values would differ.
    for (DataId data = 0; data < run.scenario.graph.data_count(); ++data) {
      const std::string name = run.scenario.graph.data_name(data);
      if (name.starts_with("labels")) std::ranges::fill(run.values.values<std::int32_t>(data), 1);
      if (name.starts_with("input") || name.ends_with(".weights"))
        std::ranges::fill(run.values.values<double>(data), 0.5);
    }
    return descend<double>(run).begin()->second;
  };
  // Two samples, equal scores, and inputs of a half: a wrong class has 2 * (1/3) * 0.5 on its first weight.
  EXPECT_NEAR(first_step("sgd")[0], 1.0 / 3, 1e-12);
  EXPECT_NEAR(first_step("momentum")[0], 1.0 / 3, 1e-12);
  EXPECT_NEAR(first_step("adam")[0], 1, 1e-6);
}

}  // namespace
}  // namespace dagcast::test
