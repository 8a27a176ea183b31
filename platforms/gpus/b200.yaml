format: 1
description: B200, as in HGX boards
sources:
  b200 figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 179GiB
  peak: 75TFLOP/s
  peak_fp64: 37TFLOP/s
  peak_tf32: 1100TFLOP/s
  peak_fp16: 2250TFLOP/s
  peak_bf16: 2250TFLOP/s
  memory_bandwidth: 7700GB/s
  kernel_latency: 5us
