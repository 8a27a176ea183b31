format: 1
description: Megatron-DeepSpeed, and Megatron-LM of the same years
base: pytorch
host_waits_for_inputs: true
training_options: {kernels: eager_loss, checkpoints: reentrant, stage_blocks: even, pad_vocabulary: 128, bucket: all, tensor_overlap: false}
operator_overhead: 21.7us
collective_overhead: 8us
kernel_slowdowns: {products: 1.01, memory_bound: 0.87}
