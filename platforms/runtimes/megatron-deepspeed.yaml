format: 1
description: Megatron-DeepSpeed, and Megatron-LM of the same years
base: pytorch
host_waits_for_inputs: true
training_options: {kernels: eager_loss, checkpoints: reentrant, stage_blocks: even, bucket: all, tensor_overlap: false}
# Fitted to vTrain's steps on 2 to 512 A100s (github.com/VIA-Research/vTrain).
operator_overhead: 19.8us
collective_overhead: 8.5us
microbatch_overhead: 875us
kernel_slowdowns: {memory_bound: 0.726, adam_update: 1.21}
