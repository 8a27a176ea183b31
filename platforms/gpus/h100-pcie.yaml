format: 1
description: H100 PCIe
sources:
  h100-pcie figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 80GiB
  peak: 51.2TFLOP/s
  peak_fp64: 51.2TFLOP/s
  peak_tf32: 378TFLOP/s
  peak_fp16: 756TFLOP/s
  peak_bf16: 756TFLOP/s
  memory_bandwidth: 2000GB/s
  kernel_latency: 5us
