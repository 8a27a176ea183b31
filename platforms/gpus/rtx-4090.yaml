format: 1
description: GeForce RTX 4090, accumulating in fp32
sources:
  rtx-4090 figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 24GiB
  peak: 82.6TFLOP/s
  peak_fp64: 1.29TFLOP/s
  peak_tf32: 82.6TFLOP/s
  peak_fp16: 165.2TFLOP/s
  peak_bf16: 165.2TFLOP/s
  memory_bandwidth: 1008GB/s
  kernel_latency: 5us
