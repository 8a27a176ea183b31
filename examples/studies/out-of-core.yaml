format: 1
name: Does reading ahead hide the disk in reverse time migration?
platforms: [taurus]
workloads: [rtm]
schedulers: [dmdas]
evictions: [lru, belady]
set: {disk.bandwidth: 1.5GB/s, disk.latency: 100us}
vary:
  memory: [1GiB, 4GiB]
  disk.read_ahead: [0, 100]
runs: 5
