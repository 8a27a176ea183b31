format: 1
description: Megatron-DeepSpeed, and Megatron-LM of the same years
base: pytorch
host_waits_for_inputs: true
training_options: {kernels: eager_loss, checkpoints: reentrant, stage_blocks: even, pad_vocabulary: 128, bucket: all, tensor_overlap: false}
operator_overhead: 21.5us
collective_overhead: 25us
kernel_slowdowns: {products: 1.0, memory_bound: 0.85}
