#include <algorithm>
#include <map>
#include <set>

#include "workloads/training/passes.hpp"

namespace dagcast {
namespace {

using Kind = Collective::Kind;

class StageSplitter {
 public:
  StageSplitter(OperatorGraph graph, const TrainingPlan& plan)
      : whole_(std::move(graph)),
        stages_(plan.mesh.stages),
        tensor_ranks_(plan.mesh.tensor),
        runs_of_layers_(cut_layers(whole_, plan)),
        passes_(std::size_t{2} * stages_ * plan.interleave),
        places_(whole_.tensors.size()),
        trainers_(whole_.parameters.size()) {}

  std::vector<OperatorGraph> run() && {
    for (Operator& call : whole_.operators) place(std::move(call));
    std::vector<OperatorGraph> graphs;
    graphs.reserve(stages_);
    for (std::uint32_t stage = 0; stage < stages_; ++stage) graphs.push_back(collect(stage));
    return graphs;
  }

 private:
  /// One way through a run of layers. The forward ones come first, and then the backward ones, from the last run.
  struct Pass {
    std::vector<Operator> receives;
    std::vector<Operator> gathers;
    std::vector<Operator> body;
    std::vector<Operator> sends;
  };
  /// Where a tensor's value was made, and the stages that have it.
  struct Place {
    std::size_t pass = 0;
    std::vector<std::uint32_t> stages;
  };

  std::uint32_t stage_of(std::size_t pass) const { return std::min(pass, passes_.size() - 1 - pass) % stages_; }

  // Gradients that one stage has made of the same tensor are summed there, so that only their sum travels.
  void sum_at_source(Operator& call) const {
    if (call.phase != Operator::Phase::backward || call.kernel != "add") return;
    std::set<std::size_t> sources;
    for (const Use use : call.uses) {
      if (use.mode != AccessMode::write)
        sources.insert(whole_.is_activation(use.tensor) ? places_[use.tensor].pass : 0);
    }
    const std::size_t source = sources.size() == 1 ? *sources.begin() : 0;
    if (source >= passes_.size() / 2 && source != passes_.size() - 1 - runs_of_layers_[call.layer])
      call.layer = passes_[source].body.back().layer;
  }

  void place(Operator call) {
    sum_at_source(call);
    const std::uint32_t run = runs_of_layers_[call.layer];
    const std::size_t pass = call.is_on_way_back() ? passes_.size() - 1 - run : run;
    const std::uint32_t stage = run % stages_;
    call.chunk = run / stages_;
    for (const Use use : call.uses) {
      if (whole_.tensors[use.tensor].kind == TensorKind::gradients)
        trainers_[whole_.tensors[use.tensor].parameter].insert(stage);
      if (!whole_.is_activation(use.tensor)) continue;
      Place& value = places_[use.tensor];
      if (use.mode != AccessMode::write && std::ranges::count(value.stages, stage) == 0) {
        add_message(use.tensor, value.pass, pass, call);
        value.stages.push_back(stage);
      }
      if (use.mode != AccessMode::read) value = {pass, {stage}};
    }
    passes_[pass].body.push_back(std::move(call));
  }

  // Where a tensor group has copies, each rank sends a part, and the next stage gathers them over its faster links
  // (Narayanan et al., 2021).
  void add_message(TensorId id, std::size_t from, std::size_t to, const Operator& reader) {
    Tensor sent = whole_.tensors[id];
    TensorId received = id;
    if (tensor_ranks_ > 1 && !sent.is_split) {
      const Extents shape = sent.shape;
      sent.shape.front().divisor *= tensor_ranks_;
      received = whole_.add(sent);
      passes_[to].gathers.push_back(exchange_beside(reader, sent.name + ":all_gather",
                                                    {Kind::all_gather, Axis::tensor, sent.element_bytes}, shape,
                                                    {{received, AccessMode::read}, {id, AccessMode::write}}));
    }
    const auto message = [&](const Operator& neighbour, const char* suffix, Kind kind, std::size_t peer, Use use) {
      return exchange_beside(neighbour, sent.name + suffix,
                             {kind, Axis::self, sent.element_bytes, stage_of(peer), tags_}, sent.shape, {use});
    };
    passes_[from].sends.push_back(message(passes_[from].body.back(), ":send", Kind::send, to, {id, AccessMode::read}));
    passes_[to].receives.push_back(message(reader, ":receive", Kind::receive, from, {received, AccessMode::write}));
    ++tags_;
  }

  OperatorGraph collect(std::uint32_t stage) {
    OperatorGraph own{.layers = whole_.layers, .tokens_per_sample = whole_.tokens_per_sample};
    for (std::size_t pass = 0; pass < passes_.size(); ++pass) {
      if (stage_of(pass) != stage) continue;
      for (std::vector<Operator>* part :
           {&passes_[pass].receives, &passes_[pass].gathers, &passes_[pass].body, &passes_[pass].sends})
        std::ranges::move(*part, std::back_inserter(own.operators));
    }
    renumber(own, stage);
    return own;
  }

  // The stage keeps only the tensors and the parameters that it uses, in their order.
  void renumber(OperatorGraph& own, std::uint32_t stage) const {
    std::map<TensorId, TensorId> tensors;
    std::map<ParameterId, ParameterId> parameters;
    for (const Operator& call : own.operators) {
      for (const Use use : call.uses) {
        tensors[use.tensor];
        if (const ParameterId id = whole_.tensors[use.tensor].parameter; id != kNoId) parameters[id];
      }
    }
    for (auto& [id, local] : parameters) {
      local = static_cast<ParameterId>(own.parameters.size());
      Parameter& parameter = own.parameters.emplace_back(whole_.parameters[id]);
      parameter.is_trained &= trainers_[id].contains(stage);
      if (trainers_[id].size() > 1) parameter.stages.assign(trainers_[id].begin(), trainers_[id].end());
    }
    for (auto& [id, local] : tensors) {
      Tensor& tensor = own.tensors[local = own.add(whole_.tensors[id])];
      if (tensor.parameter != kNoId) tensor.parameter = parameters.at(tensor.parameter);
    }
    for (Operator& call : own.operators) {
      for (Use& use : call.uses) use.tensor = tensors.at(use.tensor);
      std::erase_if(call.kept, [&](TensorId id) { return !tensors.contains(id); });
      for (TensorId& id : call.kept) id = tensors.at(id);
    }
    for (const TensorId id : whole_.outputs) {
      if (tensors.contains(id)) own.outputs.push_back(tensors.at(id));
    }
  }

  OperatorGraph whole_;
  std::uint32_t stages_;
  std::uint32_t tensor_ranks_;
  std::vector<std::uint32_t> runs_of_layers_;
  std::vector<Pass> passes_;
  std::vector<Place> places_;                      // by tensor
  std::vector<std::set<std::uint32_t>> trainers_;  // by parameter
  std::uint32_t tags_ = 0;
};

}  // namespace

std::vector<OperatorGraph> split_stages(OperatorGraph graph, const TrainingPlan& plan) {
  if (plan.mesh.stages > 1) return StageSplitter(std::move(graph), plan).run();
  std::vector<OperatorGraph> one;
  one.push_back(std::move(graph));
  return one;
}

}  // namespace dagcast
