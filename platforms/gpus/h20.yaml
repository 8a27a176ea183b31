format: 1
description: H20
like: [h100, h200, a100-80gb, a100-80gb-pcie, v100]
sources:
  h20 figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 95GiB
  peak: 44TFLOP/s
  peak_fp64: 1TFLOP/s
  peak_tf32: 74TFLOP/s
  peak_fp16: 148TFLOP/s
  peak_bf16: 148TFLOP/s
  peak_fp8: 296TFLOP/s
  multiprocessors: 78
  memory_bandwidth: 4000GB/s
  kernel_latency: 5us
