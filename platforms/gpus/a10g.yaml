format: 1
description: A10G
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
  memory_bandwidth: 600GB/s
  kernel_latency: 5us
