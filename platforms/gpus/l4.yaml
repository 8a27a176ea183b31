format: 1
description: L4
sources:
  l4 figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 22GiB
  peak: 30.3TFLOP/s
  peak_fp64: 0.47TFLOP/s
  peak_tf32: 60TFLOP/s
  peak_fp16: 121TFLOP/s
  peak_bf16: 121TFLOP/s
  memory_bandwidth: 300GB/s
  kernel_latency: 5us
