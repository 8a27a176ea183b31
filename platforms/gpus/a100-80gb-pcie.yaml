format: 1
description: A100 PCIe of 80 GB
like: [a100-80gb, a100-pcie, h200, v100]
sources:
  a100-80gb-pcie figures: the maker's nominal ones, without sparsity
  a100-80gb-pcie fp32 kernels: fitted to measurements by Lee, Phanishayee and Mahajan (github.com/sitar-lab/NeuSight)
device:
  kind: gpu
  memory: 80GiB
  peak: 19.5TFLOP/s
  peak_fp64: 19.5TFLOP/s
  peak_tf32: 156TFLOP/s
  peak_fp16: 312TFLOP/s
  peak_bf16: 312TFLOP/s
  multiprocessors: 108
  memory_bandwidth: 1935GB/s
  kernel_latency: 5us
  power_limit: 300W
  idle_power: 67W
  busy_power: 255W
  kernel_models:
    elementwise: {latency: 2us, bandwidth: 88.2%}
    layernorm_forward: {latency: 2us, bandwidth: 87.9%, passes: 0.813}
    product_fp32: {latency: 3us, split_latency: 3us, efficiency: 98.3%, bandwidth: 99.7%, ramp: 0.0, full_tile: 169.0, last_wave: 100%}
    softmax_forward: {latency: 2us, bandwidth: 93%, passes: 0.636}
    winograd: {efficiency: 73.9%, bandwidth: 47.4%, latency: 100us}
