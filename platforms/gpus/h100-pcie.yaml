format: 1
description: H100 PCIe
like: [h100, h200, a100-80gb, a100-80gb-pcie, v100]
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
  peak_fp8: 1512TFLOP/s
  multiprocessors: 114
  memory_bandwidth: 2000GB/s
  kernel_latency: 5us
