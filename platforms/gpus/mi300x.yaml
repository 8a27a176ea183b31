format: 1
description: AMD Instinct MI300X
like: [h100, h200, a100-80gb, a100-80gb-pcie, v100]
sources:
  mi300x figures: the maker's nominal ones, without sparsity
device:
  kind: gpu
  memory: 192GiB
  peak: 163.4TFLOP/s
  peak_fp64: 163.4TFLOP/s
  peak_tf32: 653.7TFLOP/s
  peak_fp16: 1307.4TFLOP/s
  peak_bf16: 1307.4TFLOP/s
  peak_fp8: 2614.8TFLOP/s
  multiprocessors: 304
  memory_bandwidth: 5300GB/s
  kernel_latency: 5us
