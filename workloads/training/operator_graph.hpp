#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/graph/access.hpp"
#include "core/graph/training_notes.hpp"
#include "workloads/training/mesh.hpp"

namespace dagcast {

using LayerId = std::uint32_t;
using ParameterId = std::uint32_t;
using TensorId = std::uint32_t;

/// A size that may grow with the samples of a micro-batch.
struct Extent {
  std::uint64_t fixed = 0;
  std::uint64_t per_sample = 0;
  std::uint64_t divisor = 1;  // rounding up

  bool operator==(const Extent&) const = default;
};
using Extents = std::vector<Extent>;

/// The first dimension grows with the samples.
Extents per_sample(const Shape& shape);

/// Raises InputError above the limit on sizes.
Shape shape_at(const Extents& extents, std::uint64_t samples);

/// Values that last from step to step: a layer's weights and biases together, or a buffer.
struct Parameter {
  std::string name;
  std::uint64_t elements;
  std::uint32_t parts = 1;
  bool is_trained = true;
  bool is_buffer = false;
  Bytes element_bytes = 0;                 // 0 for those of the training precision
  Axis copies = Axis::replicas;            // the ranks that have the same one
  std::vector<std::uint32_t> stages = {};  // that train it, if several do
};

struct Tensor {
  std::string name;
  Extents shape;
  TensorKind kind = TensorKind::activations;
  Bytes element_bytes = 0;        // 0 for those of the training precision
  ParameterId parameter = kNoId;  // whose weights or gradient it is
  std::uint32_t part = kNoId;     // of a tensor that several operators write side by side
  std::uint64_t channels = 0;
  bool is_on_host = false;
  bool is_split = false;  // the ranks of a tensor group have different parts of it, and not copies
};

/// What makes an operator a collective. Its shape is then that of the whole buffer.
struct Exchange {
  Collective::Kind kind = Collective::Kind::none;
  Axis axis = Axis::self;
  Bytes element_bytes = 0;       // 0 for those of the training precision
  std::uint32_t peer_stage = 0;  // of a send or a receive, as is the next
  std::uint32_t tag = 0;

  explicit operator bool() const { return kind != Collective::Kind::none; }
};

struct Use {
  TensorId tensor;
  AccessMode mode;  // read, write or update
  Role role = Role::unnamed;
};

/// One call of a kernel, for one micro-batch.
struct Operator {
  enum class Phase : std::uint8_t { forward, loss, recompute, backward, weights };

  std::string name;
  std::string kernel;
  Extents shape;
  Phase phase = Phase::forward;
  LayerId layer = 0;  // in whose turn it runs
  std::vector<Use> uses = {};
  std::uint32_t part = kNoId;
  std::optional<Precision> precision = {};  // nothing for the training precision
  std::vector<TensorId> kept = {};          // the program still refers to these, though it has no more use for them
  Exchange exchange = {};
  std::uint32_t chunk = 0;  // which of its stage's runs of layers it is in

  bool is_on_way_back() const { return phase > Phase::loss; }
};

/// The part of a transformer's block that a layer's results belong to, for selective recomputation.
enum class Region : std::uint8_t { none, attention, mlp, activation, norm, gathered };

struct LayerNotes {
  std::uint32_t block = kNoId;
  Region region = Region::none;
  std::uint64_t output_elements = 0;  // of one sample
  bool pauses_backward = false;       // see LayerGraph::pause_before_backward
  bool is_split = false;              // of its output; see Tensor
};

/// What one micro-batch computes, in program order: the forward pass, the loss, and the way back. It knows nothing of
/// batches or steps. Passes turn that of the whole model into that of one rank.
struct OperatorGraph {
  std::vector<Parameter> parameters;
  std::vector<Tensor> tensors;
  std::vector<Operator> operators;
  std::vector<LayerNotes> layers;  // the first is the input
  std::vector<TensorId> outputs;   // of the forward pass
  std::uint64_t tokens_per_sample = 0;

  TensorId add(Tensor tensor) {
    tensors.push_back(std::move(tensor));
    return static_cast<TensorId>(tensors.size() - 1);
  }
  bool is_activation(TensorId id) const { return tensors[id].kind == TensorKind::activations; }
  bool has_blocks() const;
  std::uint64_t trained_parameter_count() const;
};

/// A collective in the turn of another operator.
Operator exchange_beside(const Operator& other, std::string name, Exchange exchange, Extents shape,
                         std::vector<Use> uses);

}  // namespace dagcast
