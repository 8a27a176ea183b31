format: 1
description: H100 SXM
like: [h200, a100-80gb, a100-80gb-pcie, a100-pcie, v100]
sources:
  h100 figures: the maker's nominal ones, without sparsity
  h100 products and attention: fitted to measurements by NVIDIA (github.com/ai-dynamo/aiconfigurator)
  h100 fp32 products: fitted to measurements by Lee, Phanishayee and Mahajan (github.com/sitar-lab/NeuSight)
  h100 memory-bound kernels: fitted to measurements by Liger-Kernel (github.com/linkedin/Liger-Kernel) and Vidur (github.com/microsoft/vidur)
  h100 power: fitted to measurements by Kyungmi Lee (github.com/yifueve/energaizer-ispass26-artifact)
  h100 collectives: fitted to measurements by NVIDIA (github.com/ai-dynamo/aiconfigurator)
device:
  kind: gpu
  memory: 80GiB
  peak: 66.9TFLOP/s
  peak_fp64: 66.9TFLOP/s
  peak_tf32: 494.7TFLOP/s
  peak_fp16: 989.4TFLOP/s
  peak_bf16: 989.4TFLOP/s
  peak_fp8: 1978.8TFLOP/s
  multiprocessors: 132
  memory_bandwidth: 3350GB/s
  kernel_latency: 5us
  power_limit: 700W
  idle_power: 120.1W
  busy_power: 595W
  kernel_models:
    elementwise: {bandwidth: 93%, latency: 1us}
    attention_forward: {efficiency: 100%, latency: 9.5us, ramp: 2.04, softmax: 58.0, passes: 1.88}
    layernorm_forward: {latency: 2us, bandwidth: 55%, passes: 0.0}
    product_bf16: {efficiency: 81.5%, bandwidth: 84.7%, latency: 2.72us, ramp: 147.0, full_tile: 110.0, last_wave: 0%, split_latency: 2.36us}
    product_fp32: {latency: 3us, split_latency: 3us, efficiency: 77.3%, bandwidth: 94.5%, ramp: 29.0, full_tile: 94.7, last_wave: 99.9%}
    product_fp8: {efficiency: 70.2%, bandwidth: 79.4%, latency: 5.43us, ramp: 153.0, full_tile: 127.0, last_wave: 61.4%, split_latency: 16.8us}
    rope_forward: {bandwidth: 57.5%, latency: 3.69us}
    swiglu_forward: {bandwidth: 63%, latency: 6us}
    layernorm_backward: {latency: 2us, bandwidth: 33%, passes: 0.0}
    attention_backward: {efficiency: 90%, latency: 9.5us, ramp: 2.04, softmax: 58.0, passes: 1.88, borrowed: true}
  power_model:
    clocks:
    - {clock: 345MHz, voltage: 68.7%, idle: 60%}
    - {clock: 1110MHz, voltage: 68.7%, idle: 62.5%}
    - {clock: 1980MHz, voltage: 100%, idle: 100%}
    active: 90.8W
    pj_per_tensor_flop: 0.883
    pj_per_byte: 122.0
    pj_per_flop: 8.0
    memory_clock: 757MHz
    held_share: 95.8%
    burst_joules: 0.187
  collectives:
    - {kind: all_reduce, ranks: 2, latency: 5.86us, efficiency: 93.2%, ramp: 3922KiB}
    - {kind: all_reduce, ranks: 4, latency: 9.43us, efficiency: 101%, ramp: 2474KiB}
    - {kind: all_reduce, ranks: 8, latency: 15.4us, efficiency: 134%, ramp: 9707KiB}
    - {kind: all_gather, ranks: 2, latency: 5.06us, efficiency: 78.9%, ramp: 3756KiB}
    - {kind: all_gather, ranks: 4, latency: 7us, efficiency: 96.2%, ramp: 4537KiB}
    - {kind: all_gather, ranks: 8, latency: 10.5us, efficiency: 103%, ramp: 4081KiB}
    - {kind: reduce_scatter, ranks: 2, latency: 5.24us, efficiency: 70.9%, ramp: 1722KiB}
    - {kind: reduce_scatter, ranks: 4, latency: 7us, efficiency: 90.5%, ramp: 1992KiB}
    - {kind: reduce_scatter, ranks: 8, latency: 10.3us, efficiency: 95.1%, ramp: 977KiB}
    - {kind: all_to_all, ranks: 2, latency: 7us, efficiency: 101%, ramp: 7845KiB}
    - {kind: all_to_all, ranks: 4, latency: 7.46us, efficiency: 95.6%, ramp: 4537KiB}
    - {kind: all_to_all, ranks: 8, latency: 8.44us, efficiency: 94.4%, ramp: 2534KiB}
