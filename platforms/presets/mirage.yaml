format: 1
name: mirage
description: 9 CPU workers and 3 Tesla M2070 GPUs, with measured links and linear-algebra kernels
sources:
  links, memory and kernels: measured by the StarPU team on host mirage (github.com/starpu-runtime/starpu)
  peaks: nominal figures of the Tesla M2070 and of two Xeon X5650, which are assumed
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
    memory: 4837MiB
    peak: 1.03TFLOP/s
    peak_fp64: 0.515TFLOP/s
    memory_bandwidth: 150GB/s
    kernel_latency: 5us
    idle_power: 34W
    busy_power: 191W
    power_is_estimate: true
runtime: starpu
buses:
  pci-0000-14-00-0-down: {bandwidth: 6.010516GB/s}
  pci-0000-14-16-through: {bandwidth: 13.03253GB/s}
  pci-0000-10-1f-through: {bandwidth: 13.03407GB/s}
  pci-0000-10-1f-down: {bandwidth: 6.010516GB/s}
  host-bus: {bandwidth: 6.51745GB/s}
  pci-0000-00-0f-up: {bandwidth: 6.51745GB/s}
  pci-0000-11-00-0-down: {bandwidth: 6.00439GB/s}
  pci-0000-06-00-0-down: {bandwidth: 6.01068GB/s}
  pci-0000-10-1f-up: {bandwidth: 6.517037GB/s}
  pci-0000-14-16-up: {bandwidth: 6.516266GB/s}
  pci-0000-11-13-up: {bandwidth: 6.517037GB/s}
links:
  - {from: gpu0, to: gpu1, bandwidth: 3.078939GB/s, latency: 24.14986us, via: [pci-0000-14-00-0-down, pci-0000-14-16-through, pci-0000-10-1f-through, pci-0000-10-1f-down, host-bus, host-bus, pci-0000-00-0f-up]}
  - {from: gpu0, to: gpu2, bandwidth: 3.079244GB/s, latency: 24.29358us, via: [pci-0000-11-00-0-down, pci-0000-10-1f-through, pci-0000-10-1f-down, host-bus, host-bus, pci-0000-00-0f-up]}
  - {from: gpu0, to: host, bandwidth: 6.51745GB/s, latency: 10.56586us, via: [pci-0000-00-0f-up, host-bus]}
  - {from: host, to: gpu0, bandwidth: 6.01068GB/s, latency: 9.836008us, via: [pci-0000-06-00-0-down, host-bus]}
  - {from: gpu1, to: gpu0, bandwidth: 3.81298GB/s, latency: 25.18492us, via: [pci-0000-06-00-0-down, host-bus, host-bus, pci-0000-10-1f-up, pci-0000-10-1f-through, pci-0000-14-16-up, pci-0000-14-16-through]}
  - {from: gpu1, to: gpu2, bandwidth: 5.29622GB/s, latency: 16us, via: [pci-0000-11-00-0-down, pci-0000-10-1f-through, pci-0000-14-16-up, pci-0000-14-16-through]}
  - {from: gpu1, to: host, bandwidth: 6.516266GB/s, latency: 11us, via: [pci-0000-14-16-through, pci-0000-14-16-up, pci-0000-10-1f-through, pci-0000-10-1f-up, host-bus]}
  - {from: host, to: gpu1, bandwidth: 6.010516GB/s, latency: 9.800445us, via: [pci-0000-14-00-0-down, pci-0000-14-16-through, pci-0000-10-1f-through, pci-0000-10-1f-down, host-bus]}
  - {from: gpu2, to: gpu0, bandwidth: 3.812868GB/s, latency: 25us, via: [pci-0000-06-00-0-down, host-bus, host-bus, pci-0000-10-1f-up, pci-0000-10-1f-through, pci-0000-11-13-up]}
  - {from: gpu2, to: gpu1, bandwidth: 5.296219GB/s, latency: 16us, via: [pci-0000-14-00-0-down, pci-0000-14-16-through, pci-0000-10-1f-through, pci-0000-11-13-up]}
  - {from: gpu2, to: host, bandwidth: 6.517037GB/s, latency: 10.58066us, via: [pci-0000-11-13-up, pci-0000-10-1f-through, pci-0000-10-1f-up, host-bus]}
  - {from: host, to: gpu2, bandwidth: 6.00439GB/s, latency: 9.824289us, via: [pci-0000-11-00-0-down, pci-0000-10-1f-through, pci-0000-10-1f-down, host-bus]}
kernels:
  gemm:
    cpu:
      - {shape: 32x32x32, time: 3.262643us, stddev: 0.07810468us}
      - {shape: 320x320x320, time: 3262.643us, stddev: 78.10468us}
      - {shape: 640x640x640, time: 26470.95us, stddev: 407.3263us}
      - {shape: 960x960x960, time: 87780.2us, stddev: 959.8441us}
    gpu:
      - {shape: 32x32x32, time: 0.2004836us, stddev: 0.01337883us}
      - {shape: 320x320x320, time: 200.4836us, stddev: 13.37883us}
      - {shape: 640x640x640, time: 894.4354us, stddev: 38.28761us}
      - {shape: 960x960x960, time: 2828.209us, stddev: 70.03112us}
  gemm_nn:
    cpu:
      - {shape: 320x320x320, time: 3234.444us, stddev: 88.77025us}
      - {shape: 640x640x640, time: 26456.58us, stddev: 496.8429us}
      - {shape: 960x960x960, time: 87561.35us, stddev: 975.2924us}
    gpu:
      - {shape: 320x320x320, time: 191.05us, stddev: 14.00155us}
      - {shape: 640x640x640, time: 914.3628us, stddev: 46.85332us}
      - {shape: 960x960x960, time: 3002.393us, stddev: 68.61698us}
  getrf:
    cpu:
      - {shape: 320, time: 4236.597us, stddev: 236.6692us}
      - {shape: 640, time: 37896.58us, stddev: 4182.352us}
      - {shape: 960, time: 128643.6us, stddev: 12712.69us}
    gpu:
      - {shape: 320, time: 10499.02us, stddev: 477.6188us}
      - {shape: 640, time: 29397.22us, stddev: 4040.622us}
      - {shape: 960, time: 58659.63us, stddev: 4672.589us}
  potrf:
    cpu:
      - {shape: 32, time: 0.9221097us, stddev: 0.04521529us}
      - {shape: 320, time: 922.1097us, stddev: 45.21529us}
      - {shape: 640, time: 5940.712us, stddev: 243.496us}
      - {shape: 960, time: 18849.69us, stddev: 737.0619us}
    gpu:
      - {shape: 32, time: 2.22012us, stddev: 0.0286767us}
      - {shape: 320, time: 2220.12us, stddev: 28.6767us}
      - {shape: 640, time: 3742.877us, stddev: 58.98784us}
      - {shape: 960, time: 5500.099us, stddev: 65.65775us}
  syrk:
    cpu:
      - {shape: 32x32, time: 1.631322us, stddev: 0.07810468us}
      - {shape: 320x320, time: 1631.322us, stddev: 78.10468us}
      - {shape: 640x640, time: 13235.48us, stddev: 407.3263us}
      - {shape: 960x960, time: 43890.1us, stddev: 959.8441us}
    gpu:
      - {shape: 32x32, time: 0.1002418us, stddev: 0.01337883us}
      - {shape: 320x320, time: 100.2418us, stddev: 13.37883us}
      - {shape: 640x640, time: 447.2177us, stddev: 38.28761us}
      - {shape: 960x960, time: 1414.104us, stddev: 70.03112us}
  trsm:
    cpu:
      - {shape: 32x32, time: 1.868713us, stddev: 0.09872163us}
      - {shape: 320x320, time: 1868.713us, stddev: 98.72163us}
      - {shape: 640x640, time: 14170.18us, stddev: 525.5501us}
      - {shape: 960x960, time: 45646.76us, stddev: 703.1596us}
    gpu:
      - {shape: 32x32, time: 0.6829247us, stddev: 0.07632991us}
      - {shape: 320x320, time: 682.9247us, stddev: 76.32991us}
      - {shape: 640x640, time: 2602.204us, stddev: 187.681us}
      - {shape: 960x960, time: 6409.443us, stddev: 343.4222us}
  trsm_ll:
    cpu:
      - {shape: 320x320, time: 2296.074us, stddev: 74.45272us}
      - {shape: 640x640, time: 16152.69us, stddev: 409.9119us}
      - {shape: 960x960, time: 51185.32us, stddev: 642.2962us}
    gpu:
      - {shape: 320x320, time: 711.2055us, stddev: 113.6474us}
      - {shape: 640x640, time: 2716.114us, stddev: 268.8407us}
      - {shape: 960x960, time: 6504.044us, stddev: 491.2781us}
  trsm_ru:
    cpu:
      - {shape: 320x320, time: 1798.916us, stddev: 84.80081us}
      - {shape: 640x640, time: 13731.17us, stddev: 275.6172us}
      - {shape: 960x960, time: 45455.01us, stddev: 746.2378us}
    gpu:
      - {shape: 320x320, time: 512.5766us, stddev: 124.0167us}
      - {shape: 640x640, time: 2231.007us, stddev: 537.8925us}
      - {shape: 960x960, time: 3904.524us, stddev: 251.5208us}
