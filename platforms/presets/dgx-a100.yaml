format: 1
name: dgx-a100
description: 120 CPU workers and 8 A100 80 GB GPUs on NVSwitch
sources:
  transfer_power: estimates, not measured
  CPU: two EPYC 7742, from the DGX A100's data sheet; nothing of it is measured
  host_speed: that of a host beside an A100, fitted to its forward passes (github.com/yifueve/energaizer-ispass26-artifact)
  links: estimates, at 80% of the nominal PCIe and NVLink rates
  network: eight ConnectX-6 cards on a fabric that does not block, from the data sheet; its latency and power are estimates
  CPU and base power: estimates from rated power, not measured
host_speed: 0.52
base_power: 900W
transfer_power: {device: 40W, pj_per_device_byte: 60, pj_per_link_byte: 60, pj_per_host_byte: 150}
devices:
  cpu:
    kind: cpu
    count: 120
    sockets: 2
    peak: 72GFLOP/s
    memory_bandwidth: 409.6GB/s
    worker_bandwidth: 10GB/s
    idle_power: 0.88W
    busy_power: 3.52W
    power_is_estimate: true
  gpu:
    model: a100-80gb
    count: 8
    memory: 79GiB
    link: {bandwidth: 25GB/s, latency: 10us, shared_by: 2}
    peer_link: {bandwidth: 240GB/s, latency: 10us, switched: true}
cluster:
  network: {cards: 8, gpu_direct: true, bandwidth: 200Gbit/s, latency: 2us, idle_power: 250W, busy_power: 330W, power_is_estimate: true}
runtime: starpu
