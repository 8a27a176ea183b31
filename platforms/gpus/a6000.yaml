format: 1
description: RTX A6000
like: [a100-80gb, h100, h200, a100-80gb-pcie, v100]
sources:
  a6000 figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 48GiB
  peak: 38.7TFLOP/s
  peak_fp64: 0.6TFLOP/s
  peak_tf32: 77.4TFLOP/s
  peak_fp16: 154.8TFLOP/s
  peak_bf16: 154.8TFLOP/s
  multiprocessors: 84
  memory_bandwidth: 768GB/s
  kernel_latency: 5us
