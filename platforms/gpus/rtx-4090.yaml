format: 1
description: GeForce RTX 4090, accumulating in fp32
like: [a100-80gb, h100, h200, a100-80gb-pcie, v100]
sources:
  rtx-4090 figures: the maker's nominal ones, without sparsity
  rtx-4090 efficiencies: an estimate; summing in fp32 halves its tensor cores' rate, so the rest of the chip keeps up with them
device:
  kind: gpu
  memory: 24GiB
  peak: 82.6TFLOP/s
  peak_fp64: 1.29TFLOP/s
  peak_tf32: 82.6TFLOP/s
  peak_fp16: 165.2TFLOP/s
  peak_bf16: 165.2TFLOP/s
  peak_fp8: 330.4TFLOP/s
  multiprocessors: 128
  memory_bandwidth: 1008GB/s
  kernel_latency: 5us
  kernel_models:
    product_bf16: {efficiency: 100%, borrowed: true}
    product_fp8: {efficiency: 100%, borrowed: true}
    attention_forward: {efficiency: 100%, borrowed: true}
    attention_backward: {efficiency: 100%, borrowed: true}
    flash2_forward: {efficiency: 100%, borrowed: true}
    flash2_backward: {efficiency: 100%, borrowed: true}
