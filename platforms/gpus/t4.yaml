format: 1
description: T4
like: [v100-pcie, a100-80gb, a100-80gb-pcie, h200, v100]
sources:
  t4 figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 15GiB
  peak: 8.1TFLOP/s
  peak_fp64: 0.25TFLOP/s
  peak_fp16: 65TFLOP/s
  multiprocessors: 40
  memory_bandwidth: 320GB/s
  kernel_latency: 5us
