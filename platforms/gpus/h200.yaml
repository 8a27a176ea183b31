format: 1
description: H200 SXM
like: [h100, a100-80gb, a100-80gb-pcie, a100-pcie, v100]
sources:
  h200 figures: the maker's nominal ones, without sparsity
  h200 products, attention and power: fitted to measurements by NVIDIA (github.com/ai-dynamo/aiconfigurator)
  h200 attention's backward pass and norms: fitted to measurements by NVIDIA (github.com/NVIDIA/cudnn-frontend)
  h200 collectives: fitted to measurements by NVIDIA (github.com/ai-dynamo/aiconfigurator)
device:
  kind: gpu
  memory: 140GiB
  peak: 66.9TFLOP/s
  peak_fp64: 66.9TFLOP/s
  peak_tf32: 494.7TFLOP/s
  peak_fp16: 989.4TFLOP/s
  peak_bf16: 989.4TFLOP/s
  peak_fp8: 1978.8TFLOP/s
  multiprocessors: 132
  memory_bandwidth: 4800GB/s
  kernel_latency: 5us
  power_limit: 700W
  idle_power: 120W
  busy_power: 595W
  kernel_models:
    attention_forward: {efficiency: 100%, latency: 7.88us, ramp: 308.0, softmax: 55.6, passes: 0.18}
    flash2_forward: {latency: 8us, ramp: 50, softmax: 40, efficiency: 48.4%, passes: 0.0}
    product_bf16: {efficiency: 77.3%, bandwidth: 85.1%, latency: 2.88us, ramp: 118.0, full_tile: 98.6, last_wave: 0%, split_latency: 2.56us}
    rmsnorm_forward: {bandwidth: 80.2%, latency: 1.86us, passes: 0.0}
    attention_backward: {latency: 8us, ramp: 50, softmax: 40, efficiency: 75.9%, passes: 0.492}
    flash2_backward: {latency: 8us, ramp: 50, softmax: 40, efficiency: 44.6%, passes: 3.82}
    rmsnorm_backward: {bandwidth: 83.9%, latency: 7.48us, passes: 0.0694}
  power_model:
    clocks:
    - {clock: 345MHz, voltage: 68.7%, idle: 60%}
    - {clock: 1110MHz, voltage: 68.7%, idle: 62.5%}
    - {clock: 1980MHz, voltage: 100%, idle: 100%}
    active: 297W
    pj_per_tensor_flop: 0.587
    pj_per_byte: 22.9
    pj_per_flop: 8.0
    memory_clock: 757MHz
    held_share: 98.4%
    burst_joules: 0.0863
  collectives:
    - {kind: all_reduce, ranks: 2, latency: 5.97us, efficiency: 93.1%, ramp: 3158KiB}
    - {kind: all_reduce, ranks: 4, latency: 9.62us, efficiency: 101%, ramp: 1827KiB}
    - {kind: all_reduce, ranks: 8, latency: 15.9us, efficiency: 141%, ramp: 12055KiB}
    - {kind: all_gather, ranks: 2, latency: 5us, efficiency: 79.3%, ramp: 3444KiB}
    - {kind: all_gather, ranks: 4, latency: 7.15us, efficiency: 96.5%, ramp: 3815KiB}
    - {kind: all_gather, ranks: 8, latency: 11.5us, efficiency: 102%, ramp: 3147KiB}
    - {kind: reduce_scatter, ranks: 2, latency: 5.11us, efficiency: 72%, ramp: 1649KiB}
    - {kind: reduce_scatter, ranks: 4, latency: 6.98us, efficiency: 90.8%, ramp: 1675KiB}
    - {kind: reduce_scatter, ranks: 8, latency: 11.1us, efficiency: 96.6%, ramp: 1066KiB}
    - {kind: all_to_all, ranks: 2, latency: 7.1us, efficiency: 101%, ramp: 6049KiB}
    - {kind: all_to_all, ranks: 4, latency: 7.35us, efficiency: 102%, ramp: 4160KiB}
    - {kind: all_to_all, ranks: 8, latency: 8.33us, efficiency: 94.1%, ramp: 2427KiB}
