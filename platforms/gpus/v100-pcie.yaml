format: 1
description: Tesla V100 PCIe of 32 GB
like: [a100-80gb, a100-80gb-pcie, h200, v100]
sources:
  v100-pcie figures: the maker's nominal ones
  v100-pcie power: estimates from its limit of 250 W
  v100-pcie fp32 kernels: fitted to measurements by Lee, Phanishayee and Mahajan (github.com/sitar-lab/NeuSight)
device:
  kind: gpu
  memory: 32GiB
  peak: 14.13TFLOP/s
  peak_fp64: 7TFLOP/s
  peak_fp16: 113TFLOP/s
  multiprocessors: 80
  memory_bandwidth: 900GB/s
  idle_power: 25W
  busy_power: 225W
  power_is_estimate: true
  kernel_latency: 5us
  kernel_models:
    elementwise: {latency: 2us, bandwidth: 91.8%}
    layernorm_forward: {latency: 2us, bandwidth: 63.6%, passes: 0.106}
    product_fp32: {latency: 3us, split_latency: 3us, efficiency: 97%, bandwidth: 78.6%, ramp: 11.8, full_tile: 103.0, last_wave: 67.2%}
    softmax_forward: {latency: 2us, bandwidth: 93%, passes: 1.19}
