format: 1
description: L40S
sources:
  l40s figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 45GiB
  peak: 91.6TFLOP/s
  peak_fp64: 1.43TFLOP/s
  peak_tf32: 183TFLOP/s
  peak_fp16: 362TFLOP/s
  peak_bf16: 362TFLOP/s
  memory_bandwidth: 864GB/s
  kernel_latency: 5us
