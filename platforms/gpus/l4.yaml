format: 1
description: L4
like: [a100-80gb, h100, h200, a100-80gb-pcie, v100]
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
  peak_fp8: 242TFLOP/s
  multiprocessors: 58
  memory_bandwidth: 300GB/s
  kernel_latency: 5us
