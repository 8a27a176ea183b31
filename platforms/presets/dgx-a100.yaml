format: 1
name: dgx-a100
description: 120 CPU workers and 8 A100 80 GB GPUs on NVSwitch, from data sheets
sources:
  peaks and memory: NVIDIA's A100 and DGX A100 data sheets, with two EPYC 7742; nothing is measured
  links: estimates, at 80% of the nominal PCIe and NVLink rates
  power: estimates from rated power, not measured
base_power: 500W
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
    kind: gpu
    count: 8
    memory: 72GiB
    link: {bandwidth: 25GB/s, latency: 10us, shared_by: 2}
    peer_link: {bandwidth: 240GB/s, latency: 10us, switched: true}
    peak: 19.5TFLOP/s
    peak_fp64: 19.5TFLOP/s
    peak_tf32: 156TFLOP/s
    peak_fp16: 312TFLOP/s
    peak_bf16: 312TFLOP/s
    memory_bandwidth: 2039GB/s
    kernel_latency: 5us
    idle_power: 60W
    busy_power: 340W
    power_is_estimate: true
runtime: starpu
