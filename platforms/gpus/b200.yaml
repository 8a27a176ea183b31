format: 1
description: B200, as in HGX boards
like: [h100, h200, a100-80gb, a100-80gb-pcie, v100]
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
  peak_fp8: 4500TFLOP/s
  multiprocessors: 148
  memory_bandwidth: 7700GB/s
  kernel_latency: 5us
