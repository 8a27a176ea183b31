format: 1
name: one-of-each
base_power: 50W
devices:
  cpu: {kind: cpu, idle_power: 5W, busy_power: 25W}
  gpu:
    kind: gpu
    memory: 2GB
    link: {bandwidth: 1GB/s, latency: 1ms}
    idle_power: 10W
    busy_power: 110W
kernels:
  gemm:
    gpu: [{shape: 8x8x8, time: 2s}]
