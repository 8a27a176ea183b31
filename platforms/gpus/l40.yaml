format: 1
description: L40
like: [a100-80gb, h100, h200, a100-80gb-pcie, v100]
sources:
  l40 figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 45GiB
  peak: 90.5TFLOP/s
  peak_fp64: 1.41TFLOP/s
  peak_tf32: 90.5TFLOP/s
  peak_fp16: 181TFLOP/s
  peak_bf16: 181TFLOP/s
  peak_fp8: 362TFLOP/s
  multiprocessors: 142
  memory_bandwidth: 864GB/s
  kernel_latency: 5us
