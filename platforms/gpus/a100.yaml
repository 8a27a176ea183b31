format: 1
description: A100 of 40 GB
like: [a100-pcie, a100-80gb, a100-80gb-pcie, h200, v100]
sources:
  a100 figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 40GiB
  peak: 19.5TFLOP/s
  peak_fp64: 19.5TFLOP/s
  peak_tf32: 156TFLOP/s
  peak_fp16: 312TFLOP/s
  peak_bf16: 312TFLOP/s
  multiprocessors: 108
  memory_bandwidth: 1555GB/s
  kernel_latency: 5us
  power_limit: 400W
  idle_power: 67W
  busy_power: 340W
