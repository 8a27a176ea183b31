#pragma once

#include "workloads/training/layer_graph.hpp"
#include "workloads/training/training_plan.hpp"

// The steps from a network's layers to the operators of one micro-batch, in the order in which they apply.

namespace dagcast {

/// Freezes the network, and sets two trained matrices of this rank beside its dense layers (Hu et al., LoRA, 2021).
LayerGraph with_adapters(const LayerGraph& network, std::uint64_t rank);

/// Adds the loss and the backward pass.
OperatorGraph differentiate(const LayerGraph& network, const TrainingPlan& plan);

/// Stops training the parameters that the plan names.
void freeze(OperatorGraph& graph, const TrainingPlan& plan);

/// Drops what neither a trained parameter's gradient nor an output needs.
void prune(OperatorGraph& graph, const TrainingPlan& plan);

/// Runs the products with large weights in fp8, but for the last layer's.
void use_fp8(OperatorGraph& graph);

/// Runs the last dense layer, the loss and their backward pass on one part of the rows at a time.
void chunk_loss(OperatorGraph& graph, std::uint32_t chunks);

/// Frees some activations after the forward pass, and computes them again when the backward pass needs them.
void recompute(OperatorGraph& graph, const Recomputation& choice);

/// Lets an operator overwrite an input that nothing else reads.
void work_in_place(OperatorGraph& graph);

}  // namespace dagcast
