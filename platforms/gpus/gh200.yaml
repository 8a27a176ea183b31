format: 1
description: GH200 of 96 GB
like: [h200, h100, a100-80gb, a100-80gb-pcie, v100]
sources:
  gh200 figures: the maker's nominal ones, without sparsity
  gh200 power: estimates, as for an H200 at 700 W
device:
  kind: gpu
  memory: 96GiB
  peak: 66.9TFLOP/s
  peak_fp64: 66.9TFLOP/s
  peak_tf32: 494.7TFLOP/s
  peak_fp16: 989.4TFLOP/s
  peak_bf16: 989.4TFLOP/s
  peak_fp8: 1978.8TFLOP/s
  multiprocessors: 132
  memory_bandwidth: 4000GB/s
  kernel_latency: 5us
  power_limit: 700W
  idle_power: 120W
  busy_power: 595W
  power_is_estimate: true
