format: 1
name: h100
description: 15 CPU workers and one H100 SXM 80 GB GPU
sources:
  transfer_power: estimates, not measured
  CPU: 16 cores of a Xeon 8480C are assumed; nothing of it is measured
  links: estimates, at 80% of the nominal PCIe and NVLink rates
  CPU and base power: estimates from rated power, not measured
base_power: 150W
transfer_power: {device: 70W, pj_per_device_byte: 60, pj_per_link_byte: 60, pj_per_host_byte: 150}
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
    model: h100
    count: 1
    memory: 79GiB
    link: {bandwidth: 50GB/s, latency: 10us}
    peer_link: {bandwidth: 360GB/s, latency: 10us, switched: true}
runtime: starpu
