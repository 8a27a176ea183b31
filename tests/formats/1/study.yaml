format: 1
name: two links
platforms: [platform.yaml]
workloads: [graph.yaml]
schedulers: [eager]
evictions: [lru]
engines: [simgrid]
set: {devices.gpu.memory: 3GB}
vary:
  devices.gpu.link.bandwidth: [1GB/s, 2GB/s]
runs: 1
seed: 4
noise: none
timeout: 10min
price_per_kwh: 0.25
