format: 1
name: rtx-4090
description: one GeForce RTX 4090 of 24 GB, from its data sheet, in the host of h100
sources:
  transfer_power: estimates, not measured
  CPU and base power: the estimates of h100, so that these presets differ only in their GPUs
  links: estimates, at 80% of the nominal rates
  power: estimates from rated power, not measured
base_power: 150W
transfer_power: {device: 40W, pj_per_device_byte: 60, pj_per_link_byte: 60, pj_per_host_byte: 150}
devices:
  cpu:
    kind: cpu
    count: 15
    peak: 128GFLOP/s
    memory_bandwidth: 307.2GB/s
    worker_bandwidth: 10GB/s
    idle_power: 1.6W
    busy_power: 6.25W
    power_is_estimate: true
  gpu:
    model: rtx-4090
    count: 1
    memory: 23GiB
    link: {bandwidth: 25GB/s, latency: 10us}
    idle_power: 67.5W
    busy_power: 382.5W
    power_is_estimate: true
runtime: starpu
