format: 1
description: A10G
like: [a100-80gb, h100, h200, a100-80gb-pcie, v100]
sources:
  a10g figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 22GiB
  peak: 35TFLOP/s
  peak_fp64: 0.49TFLOP/s
  peak_tf32: 35TFLOP/s
  peak_fp16: 70TFLOP/s
  peak_bf16: 70TFLOP/s
  multiprocessors: 80
  memory_bandwidth: 600GB/s
  kernel_latency: 5us
