format: 1
name: attila
description: 9 CPU workers and 3 Tesla C2050 GPUs, with measured links and linear-algebra kernels
sources:
  links, memory and kernels: measured by the StarPU team on host attila (github.com/starpu-runtime/starpu)
  peaks: nominal figures of the Tesla C2050 and of two Xeon X5650, which are assumed
  power: estimates from rated power, not measured
base_power: 150W
devices:
  cpu:
    kind: cpu
    count: 9
    sockets: 2
    peak: 21.3GFLOP/s
    memory_bandwidth: 64GB/s
    worker_bandwidth: 10GB/s
    idle_power: 4W
    busy_power: 15.8W
    power_is_estimate: true
  gpu:
    kind: gpu
    count: 3
    memory: 2763MiB
    peak: 1.03TFLOP/s
    peak_fp64: 0.515TFLOP/s
    memory_bandwidth: 144GB/s
    kernel_latency: 5us
    idle_power: 36W
    busy_power: 202W
    power_is_estimate: true
runtime: starpu
buses:
  pci-0000-03-00-0-down: {bandwidth: 6.001134GB/s}
  pci-0000-00-07-through: {bandwidth: 13.05346GB/s}
  pci-0000-02-02-up: {bandwidth: 6.526025GB/s}
  pci-0000-02-02-through: {bandwidth: 13.05205GB/s}
  pci-0000-84-00-0-down: {bandwidth: 5.231972GB/s}
  host-bus: {bandwidth: 6.526732GB/s}
  pci-0000-02-00-0-down: {bandwidth: 6.008662GB/s}
  pci-0000-00-07-down: {bandwidth: 6.008662GB/s}
  pci-0000-03-03-up: {bandwidth: 6.526732GB/s}
  pci-0000-80-84-up: {bandwidth: 4.519045GB/s}
links:
  - {from: gpu0, to: gpu1, bandwidth: 5.296863GB/s, latency: 14.88327us, via: [pci-0000-03-00-0-down, pci-0000-00-07-through, pci-0000-02-02-up, pci-0000-02-02-through]}
  - {from: gpu0, to: gpu2, bandwidth: 3.792201GB/s, latency: 24.71678us, via: [pci-0000-84-00-0-down, host-bus, host-bus, pci-0000-00-07-through, pci-0000-02-02-up, pci-0000-02-02-through]}
  - {from: gpu0, to: host, bandwidth: 6.526025GB/s, latency: 10.28684us, via: [pci-0000-02-02-through, pci-0000-02-02-up, pci-0000-00-07-through, host-bus]}
  - {from: host, to: gpu0, bandwidth: 6.008662GB/s, latency: 9us, via: [pci-0000-02-00-0-down, pci-0000-02-02-through, pci-0000-00-07-through, pci-0000-00-07-down, host-bus]}
  - {from: gpu1, to: gpu0, bandwidth: 5.297289GB/s, latency: 14.42697us, via: [pci-0000-02-00-0-down, pci-0000-02-02-through, pci-0000-00-07-through, pci-0000-03-03-up]}
  - {from: gpu1, to: gpu2, bandwidth: 3.800896GB/s, latency: 24us, via: [pci-0000-84-00-0-down, host-bus, host-bus, pci-0000-00-07-through, pci-0000-03-03-up]}
  - {from: gpu1, to: host, bandwidth: 6.526732GB/s, latency: 10.00526us, via: [pci-0000-03-03-up, pci-0000-00-07-through, host-bus]}
  - {from: host, to: gpu1, bandwidth: 6.001134GB/s, latency: 9.473047us, via: [pci-0000-03-00-0-down, pci-0000-00-07-through, pci-0000-00-07-down, host-bus]}
  - {from: gpu2, to: gpu0, bandwidth: 3.068731GB/s, latency: 23us, via: [pci-0000-02-00-0-down, pci-0000-02-02-through, pci-0000-00-07-through, pci-0000-00-07-down, host-bus, host-bus, pci-0000-80-84-up]}
  - {from: gpu2, to: gpu1, bandwidth: 3.067648GB/s, latency: 23us, via: [pci-0000-03-00-0-down, pci-0000-00-07-through, pci-0000-00-07-down, host-bus, host-bus, pci-0000-80-84-up]}
  - {from: gpu2, to: host, bandwidth: 4.519045GB/s, latency: 11.14932us, via: [pci-0000-80-84-up, host-bus]}
  - {from: host, to: gpu2, bandwidth: 5.231972GB/s, latency: 10.23737us, via: [pci-0000-84-00-0-down, host-bus]}
kernels:
  gemm:
    cpu:
      - {shape: 320x320x320, time: 3432.588us, stddev: 164.0071us}
      - {shape: 640x640x640, time: 26101.19us, stddev: 1422.415us}
      - {shape: 960x960x960, time: 84075.59us, stddev: 3415.249us}
    gpu:
      - {shape: 320x320x320, time: 202.0566us, stddev: 9.551669us}
      - {shape: 640x640x640, time: 888.0682us, stddev: 32.43424us}
      - {shape: 960x960x960, time: 2810.209us, stddev: 39.4623us}
  gemm_nn:
    cpu:
      - {shape: 320x320x320, time: 3265.838us, stddev: 156.1177us}
      - {shape: 640x640x640, time: 25870.52us, stddev: 1487.038us}
      - {shape: 960x960x960, time: 82188.9us, stddev: 3347.888us}
    gpu:
      - {shape: 320x320x320, time: 189.4698us, stddev: 9.561378us}
      - {shape: 640x640x640, time: 895.3024us, stddev: 50.96374us}
      - {shape: 960x960x960, time: 2963.787us, stddev: 50.48433us}
  getrf:
    cpu:
      - {shape: 320, time: 4839.229us, stddev: 306.156us}
      - {shape: 640, time: 41829.46us, stddev: 4195.402us}
      - {shape: 960, time: 143179.1us, stddev: 19616.1us}
    gpu:
      - {shape: 320, time: 9353.76us, stddev: 715.2342us}
      - {shape: 640, time: 25656.19us, stddev: 2729.977us}
      - {shape: 960, time: 54679.56us, stddev: 6741.916us}
  potrf:
    cpu:
      - {shape: 320, time: 3401.1us, stddev: 381.9888us}
      - {shape: 640, time: 23462.45us, stddev: 1988.237us}
      - {shape: 960, time: 75933.7us, stddev: 4030.251us}
    gpu:
      - {shape: 320, time: 11307.95us, stddev: 574.5206us}
      - {shape: 640, time: 25090.24us, stddev: 3469.72us}
      - {shape: 960, time: 45557.77us, stddev: 5907.293us}
  syrk:
    cpu:
      - {shape: 320x320, time: 1716.294us, stddev: 164.0071us}
      - {shape: 640x640, time: 13050.59us, stddev: 1422.415us}
      - {shape: 960x960, time: 42037.79us, stddev: 3415.249us}
    gpu:
      - {shape: 320x320, time: 101.0283us, stddev: 9.551669us}
      - {shape: 640x640, time: 444.0341us, stddev: 32.43424us}
      - {shape: 960x960, time: 1405.104us, stddev: 39.4623us}
  trsm:
    cpu:
      - {shape: 320x320, time: 2026.126us, stddev: 224.373us}
      - {shape: 640x640, time: 13912.6us, stddev: 973.2436us}
      - {shape: 960x960, time: 43615.94us, stddev: 1992.99us}
    gpu:
      - {shape: 320x320, time: 683.7878us, stddev: 101.2279us}
      - {shape: 640x640, time: 2539.349us, stddev: 155.6256us}
      - {shape: 960x960, time: 6302.421us, stddev: 228.4702us}
  trsm_ll:
    cpu:
      - {shape: 320x320, time: 1978.198us, stddev: 107.9993us}
      - {shape: 640x640, time: 14169.46us, stddev: 899.8511us}
      - {shape: 960x960, time: 43943.77us, stddev: 1700.468us}
    gpu:
      - {shape: 320x320, time: 650.7707us, stddev: 87.50699us}
      - {shape: 640x640, time: 2649.815us, stddev: 211.2061us}
      - {shape: 960x960, time: 6450.199us, stddev: 319.3507us}
  trsm_ru:
    cpu:
      - {shape: 320x320, time: 1936.516us, stddev: 150.3574us}
      - {shape: 640x640, time: 13779.09us, stddev: 1008.911us}
      - {shape: 960x960, time: 42983.8us, stddev: 1919.778us}
    gpu:
      - {shape: 320x320, time: 386.7923us, stddev: 48.67053us}
      - {shape: 640x640, time: 2656.425us, stddev: 227.0595us}
      - {shape: 960x960, time: 3819.809us, stddev: 107.3068us}
