format: 1
description: RTX 6000 Ada
like: [a100-80gb, h100, h200, a100-80gb-pcie, v100]
sources:
  rtx-6000-ada figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 48GiB
  peak: 91.1TFLOP/s
  peak_fp64: 1.42TFLOP/s
  peak_tf32: 182TFLOP/s
  peak_fp16: 364TFLOP/s
  peak_bf16: 364TFLOP/s
  peak_fp8: 728TFLOP/s
  multiprocessors: 142
  memory_bandwidth: 960GB/s
  kernel_latency: 5us
