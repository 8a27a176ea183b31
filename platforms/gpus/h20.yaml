format: 1
description: H20
sources:
  h20 figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 95GiB
  peak: 44TFLOP/s
  peak_fp64: 1TFLOP/s
  peak_tf32: 74TFLOP/s
  peak_fp16: 148TFLOP/s
  peak_bf16: 148TFLOP/s
  memory_bandwidth: 4000GB/s
  kernel_latency: 5us
