format: 1
name: a100-40gb
description: one A100 SXM of 40 GB, in the host of h100
sources:
  transfer_power: estimates, not measured
  CPU and base power: the estimates of h100, so that these presets differ only in their GPUs
  links: estimates, at 80% of the nominal rates
  host_speed: that of a host beside an A100, fitted to its forward passes (github.com/yifueve/energaizer-ispass26-artifact)
host_speed: 0.52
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
    model: a100
    count: 1
    memory: 39GiB
    link: {bandwidth: 25GB/s, latency: 10us}
    peer_link: {bandwidth: 240GB/s, latency: 10us, switched: true}
runtime: starpu
