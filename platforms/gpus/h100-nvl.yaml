format: 1
description: H100 NVL
like: [h100, h200, a100-80gb, a100-80gb-pcie, v100]
sources:
  h100-nvl figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 94GiB
  peak: 60TFLOP/s
  peak_fp64: 60TFLOP/s
  peak_tf32: 417.5TFLOP/s
  peak_fp16: 835.5TFLOP/s
  peak_bf16: 835.5TFLOP/s
  peak_fp8: 1671TFLOP/s
  multiprocessors: 132
  memory_bandwidth: 3900GB/s
  kernel_latency: 5us
