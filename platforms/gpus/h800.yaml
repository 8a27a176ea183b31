format: 1
description: H800 SXM
like: [h100, h200, a100-80gb, a100-80gb-pcie, v100]
sources:
  h800 figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 80GiB
  peak: 66.9TFLOP/s
  peak_fp64: 1TFLOP/s
  peak_tf32: 494.7TFLOP/s
  peak_fp16: 989.4TFLOP/s
  peak_bf16: 989.4TFLOP/s
  peak_fp8: 1978.8TFLOP/s
  multiprocessors: 132
  memory_bandwidth: 3350GB/s
  kernel_latency: 5us
