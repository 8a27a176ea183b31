#pragma once

#include "workloads/training/layer_graph.hpp"
#include "workloads/training/training_plan.hpp"

// The steps from a network's layers to the operators of one micro-batch, in the order in which they apply.

namespace dagcast {

/// What one rank of a tensor group computes, with its share of the experts, and the collectives between them (Shoeybi
/// et al., Megatron-LM, 2019; Korthikanti et al., 2022). It pads the vocabulary too.
LayerGraph split_layers(const LayerGraph& network, const TrainingPlan& plan);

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

/// By layer, its run of layers in the pipeline. Run r belongs to stage r mod `stages`.
std::vector<std::uint32_t> cut_layers(const OperatorGraph& graph, const TrainingPlan& plan);

/// A graph for each stage, with the sends and receives between them. The passes below apply to each of those.
std::vector<OperatorGraph> split_stages(OperatorGraph graph, const TrainingPlan& plan);

/// Issues a tensor group's collectives on the way back early, so that they run beside a product.
void overlap_tensor_collectives(OperatorGraph& graph);

/// Gathers or uploads each block's weights ahead of its use, and frees them after it.
void fetch_weights(OperatorGraph& graph, const TrainingPlan& plan);

/// Scatters or downloads each block's gradients as soon as a micro-batch has made them.
void shed_gradients(OperatorGraph& graph, const TrainingPlan& plan);

/// Keeps activations in host RAM between the forward and the backward pass.
void offload_activations(OperatorGraph& graph, const TrainingPlan& plan);

}  // namespace dagcast
