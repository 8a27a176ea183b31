format: 1
description: A100 PCIe of 80 GB
sources:
  a100-80gb-pcie figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 80GiB
  peak: 19.5TFLOP/s
  peak_fp64: 19.5TFLOP/s
  peak_tf32: 156TFLOP/s
  peak_fp16: 312TFLOP/s
  peak_bf16: 312TFLOP/s
  memory_bandwidth: 1935GB/s
  kernel_latency: 5us
