format: 1
description: A100 of 40 GB
like: [a100-pcie, a100-80gb, a100-80gb-pcie, h200, v100]
sources:
  a100 figures: the maker's nominal ones, without sparsity
  a100 collectives: those of a100-80gb, which has the same NVLink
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
  power_limit: 400W
  idle_power: 67W
  busy_power: 340W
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
