format: 1
description: A40
like: [a100-80gb, h100, h200, a100-80gb-pcie, v100]
sources:
  a40 figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 45GiB
  peak: 37.4TFLOP/s
  peak_fp64: 0.58TFLOP/s
  peak_tf32: 74.8TFLOP/s
  peak_fp16: 149.7TFLOP/s
  peak_bf16: 149.7TFLOP/s
  multiprocessors: 84
  memory_bandwidth: 696GB/s
  kernel_latency: 5us
