format: 1
name: sirocco
description: 20 CPU workers and 4 Tesla K40m GPUs, with measured links and linear-algebra kernels
sources:
  links, memory and kernels: measured by the StarPU team on host sirocco (github.com/starpu-runtime/starpu)
  peaks: nominal figures of the Tesla K40m and of two Xeon E5-2680 v3, which are assumed
  power: estimates from rated power, not measured
base_power: 150W
devices:
  cpu:
    kind: cpu
    count: 20
    sockets: 2
    peak: 80GFLOP/s
    memory_bandwidth: 136GB/s
    worker_bandwidth: 10GB/s
    idle_power: 2.5W
    busy_power: 10W
    power_is_estimate: true
  gpu:
    kind: gpu
    count: 4
    memory: 10367MiB
    peak: 4.29TFLOP/s
    peak_fp64: 1.43TFLOP/s
    memory_bandwidth: 288GB/s
    kernel_latency: 5us
    idle_power: 35W
    busy_power: 200W
    power_is_estimate: true
runtime: starpu
buses:
  host-bus: {bandwidth: 10.52183GB/s}
links:
  - {from: host, to: gpu0, bandwidth: 10.51768GB/s, latency: 10.29027us, via: [host-bus]}
  - {from: gpu0, to: host, bandwidth: 10.5217GB/s, latency: 10.8504us, via: [host-bus]}
  - {from: host, to: gpu1, bandwidth: 10.51743GB/s, latency: 10.31898us, via: [host-bus]}
  - {from: gpu1, to: host, bandwidth: 10.52123GB/s, latency: 9.920578us, via: [host-bus]}
  - {from: host, to: gpu2, bandwidth: 10.51732GB/s, latency: 9.529422us, via: [host-bus]}
  - {from: gpu2, to: host, bandwidth: 10.52183GB/s, latency: 10.93016us, via: [host-bus]}
  - {from: host, to: gpu3, bandwidth: 10.51718GB/s, latency: 10.39846us, via: [host-bus]}
  - {from: gpu3, to: host, bandwidth: 10.52172GB/s, latency: 10.97311us, via: [host-bus]}
  - {from: gpu0, to: gpu1, bandwidth: 10.24409GB/s, latency: 11.52573us, via: [host-bus]}
  - {from: gpu0, to: gpu2, bandwidth: 7.662719GB/s, latency: 23.50899us, via: [host-bus]}
  - {from: gpu0, to: gpu3, bandwidth: 8.527736GB/s, latency: 23.37711us, via: [host-bus]}
  - {from: gpu1, to: gpu0, bandwidth: 10.24068GB/s, latency: 11.6718us, via: [host-bus]}
  - {from: gpu1, to: gpu2, bandwidth: 7.63037GB/s, latency: 23.04539us, via: [host-bus]}
  - {from: gpu1, to: gpu3, bandwidth: 8.542254GB/s, latency: 23.3063us, via: [host-bus]}
  - {from: gpu2, to: gpu0, bandwidth: 8.504225GB/s, latency: 23.80006us, via: [host-bus]}
  - {from: gpu2, to: gpu1, bandwidth: 8.517476GB/s, latency: 23.58666us, via: [host-bus]}
  - {from: gpu2, to: gpu3, bandwidth: 10.232GB/s, latency: 11.01548us, via: [host-bus]}
  - {from: gpu3, to: gpu0, bandwidth: 8.496221GB/s, latency: 23us, via: [host-bus]}
  - {from: gpu3, to: gpu1, bandwidth: 8.51424GB/s, latency: 23us, via: [host-bus]}
  - {from: gpu3, to: gpu2, bandwidth: 10.24287GB/s, latency: 11us, via: [host-bus]}
kernels:
  gemm:
    cpu:
      - {shape: 320x320x320, time: 1593.513us, stddev: 307.3908us}
      - {shape: 640x640x640, time: 11476.61us, stddev: 2242.393us}
      - {shape: 960x960x960, time: 34940.26us, stddev: 6587.01us}
      - {shape: 1440x1440x1440, time: 112041.8us, stddev: 26949.6us}
    gpu:
      - {shape: 320x320x320, time: 56.86053us, stddev: 11.58961us}
      - {shape: 640x640x640, time: 262.9204us, stddev: 29.2897us}
      - {shape: 960x960x960, time: 749.1089us, stddev: 47.19414us}
      - {shape: 1440x1440x1440, time: 2598.964us, stddev: 365.6679us}
  gemm_nn:
    cpu:
      - {shape: 320x320x320, time: 1613.402us, stddev: 311.5535us}
      - {shape: 640x640x640, time: 10871.42us, stddev: 2109.4us}
      - {shape: 960x960x960, time: 35173.9us, stddev: 7045.528us}
      - {shape: 1440x1440x1440, time: 116487.7us, stddev: 25763.01us}
    gpu:
      - {shape: 320x320x320, time: 62.29999us, stddev: 10.49803us}
      - {shape: 640x640x640, time: 267.2015us, stddev: 29.54221us}
      - {shape: 960x960x960, time: 789.4764us, stddev: 48.9587us}
      - {shape: 1440x1440x1440, time: 2697.318us, stddev: 261.4499us}
  getrf:
    cpu:
      - {shape: 320, time: 4037.068us, stddev: 333.5771us}
      - {shape: 640, time: 29230.93us, stddev: 1278.718us}
      - {shape: 960, time: 102962.4us, stddev: 6177.928us}
      - {shape: 1440, time: 411134.3us, stddev: 76396.66us}
    gpu:
      - {shape: 320, time: 9405.354us, stddev: 436.2452us}
      - {shape: 640, time: 21342.67us, stddev: 1170.297us}
      - {shape: 960, time: 43076.01us, stddev: 4096.73us}
      - {shape: 1440, time: 94149.26us, stddev: 5267.161us}
  potrf:
    cpu:
      - {shape: 320, time: 439.1691us, stddev: 43.00491us}
      - {shape: 640, time: 2799.281us, stddev: 554.6704us}
      - {shape: 960, time: 7379.027us, stddev: 1089.221us}
      - {shape: 1440, time: 18422.84us, stddev: 2612.92us}
    gpu:
      - {shape: 320, time: 3340.224us, stddev: 352.8097us}
      - {shape: 640, time: 5223.716us, stddev: 1040.077us}
      - {shape: 960, time: 8394.858us, stddev: 1259.92us}
      - {shape: 1440, time: 31199.53us, stddev: 11152.25us}
  syrk:
    cpu:
      - {shape: 320x320, time: 796.7565us, stddev: 307.3908us}
      - {shape: 640x640, time: 5738.305us, stddev: 2242.393us}
      - {shape: 960x960, time: 17470.13us, stddev: 6587.01us}
      - {shape: 1440x1440, time: 56020.9us, stddev: 26949.6us}
    gpu:
      - {shape: 320x320, time: 28.43027us, stddev: 11.58961us}
      - {shape: 640x640, time: 131.4603us, stddev: 29.2897us}
      - {shape: 960x960, time: 374.5544us, stddev: 47.19414us}
      - {shape: 1440x1440, time: 1299.482us, stddev: 365.6679us}
  trsm:
    cpu:
      - {shape: 320x320, time: 767.5336us, stddev: 146.4194us}
      - {shape: 640x640, time: 5276.862us, stddev: 978.9431us}
      - {shape: 960x960, time: 17757.72us, stddev: 3736.007us}
      - {shape: 1440x1440, time: 60851.77us, stddev: 17619.36us}
    gpu:
      - {shape: 320x320, time: 442.7368us, stddev: 86.17036us}
      - {shape: 640x640, time: 1203.529us, stddev: 178.974us}
      - {shape: 960x960, time: 2011.721us, stddev: 282.8884us}
      - {shape: 1440x1440, time: 5495.571us, stddev: 1134.399us}
  trsm_ll:
    cpu:
      - {shape: 320x320, time: 4245.334us, stddev: 702.0174us}
      - {shape: 640x640, time: 5106.66us, stddev: 684.853us}
      - {shape: 960x960, time: 17267.84us, stddev: 3264.426us}
      - {shape: 1440x1440, time: 56379.9us, stddev: 10362.85us}
    gpu:
      - {shape: 320x320, time: 491.5974us, stddev: 71.76588us}
      - {shape: 640x640, time: 1201.423us, stddev: 166.8661us}
      - {shape: 960x960, time: 2151.198us, stddev: 265.1877us}
      - {shape: 1440x1440, time: 5660.615us, stddev: 660.5453us}
  trsm_ru:
    cpu:
      - {shape: 320x320, time: 3523.655us, stddev: 507.7738us}
      - {shape: 640x640, time: 8986.208us, stddev: 1629.61us}
      - {shape: 960x960, time: 15833.02us, stddev: 2624.137us}
      - {shape: 1440x1440, time: 84835.17us, stddev: 17099.99us}
    gpu:
      - {shape: 320x320, time: 287.0602us, stddev: 52.56402us}
      - {shape: 640x640, time: 835.8881us, stddev: 142.9942us}
      - {shape: 960x960, time: 1571.203us, stddev: 221.6104us}
      - {shape: 1440x1440, time: 4645.923us, stddev: 629.4619us}
