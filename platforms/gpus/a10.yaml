format: 1
description: A10
like: [a100-80gb, h100, h200, a100-80gb-pcie, v100]
sources:
  a10 figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 22GiB
  peak: 31.2TFLOP/s
  peak_fp64: 0.49TFLOP/s
  peak_tf32: 62.5TFLOP/s
  peak_fp16: 125TFLOP/s
  peak_bf16: 125TFLOP/s
  multiprocessors: 72
  memory_bandwidth: 600GB/s
  kernel_latency: 5us
