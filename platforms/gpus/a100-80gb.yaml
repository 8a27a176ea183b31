format: 1
description: A100 SXM of 80 GB
like: [a100-80gb-pcie, a100-pcie, h200, v100]
sources:
  a100-80gb figures: the maker's nominal ones, without sparsity
  a100-80gb products and attention: fitted to measurements by NVIDIA (github.com/ai-dynamo/aiconfigurator)
  a100-80gb memory-bound kernels: fitted to measurements by Liger-Kernel (github.com/linkedin/Liger-Kernel) and Vidur (github.com/microsoft/vidur)
  a100-80gb collectives: fitted to measurements by NVIDIA (github.com/ai-dynamo/aiconfigurator)
device:
  kind: gpu
  memory: 80GiB
  peak: 19.5TFLOP/s
  peak_fp64: 19.5TFLOP/s
  peak_tf32: 156TFLOP/s
  peak_fp16: 312TFLOP/s
  peak_bf16: 312TFLOP/s
  multiprocessors: 108
  memory_bandwidth: 2039GB/s
  kernel_latency: 5us
  power_limit: 400W
  idle_power: 67W
  busy_power: 340W
  kernel_models:
    elementwise: {bandwidth: 93%, latency: 1.66us}
    attention_forward: {softmax: 40, efficiency: 87.6%, latency: 14.1us, ramp: 0.0, passes: 1.93}
    cross_entropy: {latency: 2us, bandwidth: 93%, passes: 0.0}
    eager_cross_entropy: {latency: 2us, bandwidth: 41.7%, passes: 0.0}
    eager_rmsnorm_forward: {latency: 2us, bandwidth: 60.3%, passes: 0.0}
    layernorm_forward: {latency: 2us, bandwidth: 55.7%, passes: 0.0769}
    product_bf16: {efficiency: 82.8%, bandwidth: 73.2%, latency: 3.78us, ramp: 113.0, full_tile: 103.0, last_wave: 78%, split_latency: 1.44us}
    rmsnorm_forward: {bandwidth: 78.1%, latency: 9.47us, passes: 0.0272}
    rope_forward: {bandwidth: 48.5%, latency: 4.87us}
    swiglu_forward: {bandwidth: 51.4%, latency: 7.32us}
    eager_rmsnorm_backward: {latency: 2us, bandwidth: 57.9%, passes: 0.0}
    layernorm_backward: {latency: 2us, bandwidth: 33.3%, passes: 0.0}
    attention_backward: {softmax: 40, efficiency: 78.8%, latency: 14.1us, ramp: 0.0, passes: 1.93, borrowed: true}
    flash2_forward: {softmax: 40, efficiency: 87.6%, latency: 14.1us, ramp: 0.0, passes: 1.93}
    flash2_backward: {softmax: 40, efficiency: 78.8%, latency: 14.1us, ramp: 0.0, passes: 1.93, borrowed: true}
  collectives:
    - {kind: all_reduce, ranks: 2, latency: 9.52us, efficiency: 95.6%, ramp: 9329KiB}
    - {kind: all_reduce, ranks: 4, latency: 13.7us, efficiency: 93.8%, ramp: 3653KiB}
    - {kind: all_reduce, ranks: 8, latency: 21.3us, efficiency: 95.9%, ramp: 3908KiB}
    - {kind: all_gather, ranks: 2, latency: 9.05us, efficiency: 73.3%, ramp: 5312KiB}
    - {kind: all_gather, ranks: 4, latency: 10.7us, efficiency: 95%, ramp: 9895KiB}
    - {kind: all_gather, ranks: 8, latency: 15us, efficiency: 90.2%, ramp: 3908KiB}
    - {kind: reduce_scatter, ranks: 2, latency: 8.94us, efficiency: 85.7%, ramp: 6317KiB}
    - {kind: reduce_scatter, ranks: 4, latency: 10.5us, efficiency: 97.6%, ramp: 7306KiB}
    - {kind: reduce_scatter, ranks: 8, latency: 14.4us, efficiency: 92.2%, ramp: 3287KiB}
    - {kind: all_to_all, ranks: 2, latency: 10.7us, efficiency: 81.5%, ramp: 5312KiB}
    - {kind: all_to_all, ranks: 4, latency: 12us, efficiency: 90%, ramp: 3815KiB}
    - {kind: all_to_all, ranks: 8, latency: 12.8us, efficiency: 93.4%, ramp: 4648KiB}
