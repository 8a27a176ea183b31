format: 1
name: h100
description: 15 CPU workers and one H100 SXM 80 GB GPU, from data sheets
sources:
  peaks and memory: NVIDIA's H100 data sheet, with 16 cores of a Xeon 8480C assumed; nothing is measured
  links: estimates, at 80% of the nominal PCIe and NVLink rates
  power: estimates from rated power, not measured
base_power: 150W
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
    kind: gpu
    count: 1
    memory: 72GiB
    link: {bandwidth: 50GB/s, latency: 10us}
    peer_link: {bandwidth: 360GB/s, latency: 10us, switched: true}
    peak: 66.9TFLOP/s
    peak_fp64: 66.9TFLOP/s
    peak_tf32: 494.7TFLOP/s
    peak_fp16: 989.4TFLOP/s
    peak_bf16: 989.4TFLOP/s
    memory_bandwidth: 3350GB/s
    kernel_latency: 5us
    idle_power: 105W
    busy_power: 595W
    power_is_estimate: true
runtime: starpu
