format: 1
name: dgx-h100
description: 104 CPU workers and 8 H100 80 GB GPUs on NVSwitch
sources:
  CPU: two Xeon 8480C, from the DGX H100's data sheet; nothing of it is measured
  links: estimates, at 80% of the nominal PCIe and NVLink rates
  network: eight ConnectX-7 cards on a fabric that does not block, from the data sheet; its latency and power are estimates
  base power: what a busy node draws beyond its GPUs and CPUs, in Sustainable Metal Cloud's MLPerf runs (github.com/mlcommons/training_results_v4.0)
  CPU and transfer power: estimates, not measured
base_power: 1300W
transfer_power: {device: 70W, pj_per_device_byte: 60, pj_per_link_byte: 60, pj_per_host_byte: 150}
devices:
  cpu:
    kind: cpu
    count: 104
    sockets: 2
    peak: 128GFLOP/s
    memory_bandwidth: 614.4GB/s
    worker_bandwidth: 10GB/s
    idle_power: 1.6W
    busy_power: 6.25W
    power_is_estimate: true
  gpu:
    model: h100
    count: 8
    memory: 79GiB
    link: {bandwidth: 50GB/s, latency: 10us}
    peer_link: {bandwidth: 360GB/s, latency: 10us, switched: true}
cluster:
  network: {cards: 8, gpu_direct: true, bandwidth: 400Gbit/s, latency: 2us, idle_power: 300W, busy_power: 400W, power_is_estimate: true}
runtime: starpu
