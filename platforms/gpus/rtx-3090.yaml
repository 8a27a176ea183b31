format: 1
description: GeForce RTX 3090, accumulating in fp32
sources:
  rtx-3090 figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 24GiB
  peak: 35.6TFLOP/s
  peak_fp64: 0.56TFLOP/s
  peak_tf32: 35.6TFLOP/s
  peak_fp16: 71TFLOP/s
  peak_bf16: 71TFLOP/s
  memory_bandwidth: 936GB/s
  kernel_latency: 5us
