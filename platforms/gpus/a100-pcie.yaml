format: 1
description: A100 PCIe of 40 GB
like: [a100-80gb-pcie, a100-80gb, h200, v100]
sources:
  a100-pcie figures: the maker's nominal ones, without sparsity
  a100-pcie fp32 kernels: fitted to measurements by Lee, Phanishayee and Mahajan (github.com/sitar-lab/NeuSight)
  a100-pcie power: fitted to measurements by Kyungmi Lee (github.com/yifueve/energaizer-ispass26-artifact)
device:
  kind: gpu
  memory: 40GiB
  peak: 19.5TFLOP/s
  peak_fp64: 19.5TFLOP/s
  peak_tf32: 156TFLOP/s
  peak_fp16: 312TFLOP/s
  peak_bf16: 312TFLOP/s
  multiprocessors: 108
  memory_bandwidth: 1555GB/s
  kernel_latency: 5us
  power_limit: 250W
  idle_power: 67.34W
  busy_power: 212W
  kernel_models:
    elementwise: {latency: 2us, bandwidth: 89.7%}
    layernorm_forward: {latency: 2us, bandwidth: 93%, passes: 0.804}
    product_fp32: {latency: 3us, split_latency: 3us, efficiency: 96.1%, bandwidth: 99.9%, ramp: 0.0, full_tile: 156.0, last_wave: 99.1%}
    softmax_forward: {latency: 2us, bandwidth: 93%, passes: 0.554}
  power_model:
    clocks:
    - {clock: 210MHz, voltage: 77.6%, idle: 66%}
    - {clock: 1065MHz, voltage: 79%, idle: 73.1%}
    - {clock: 1410MHz, voltage: 100%, idle: 100%}
    active: 104W
    pj_per_tensor_flop: 0.701
    pj_per_byte: 99.1
    pj_per_flop: 8.0
    memory_clock: 757MHz
    held_share: 95.8%
