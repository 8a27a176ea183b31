format: 1
description: L40S
like: [a100-80gb, h100, h200, a100-80gb-pcie, v100]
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
  peak_fp8: 724TFLOP/s
  multiprocessors: 142
  memory_bandwidth: 864GB/s
  kernel_latency: 5us
