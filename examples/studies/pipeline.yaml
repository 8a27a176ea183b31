format: 1
name: What do micro-batches and 1F1B do for a pipeline whose GPUs are short of memory?
platforms: [gpu-cluster.yaml]
workloads: ["resnet50:batch=256,stages=4"]
schedulers: [eager]
set: {cluster.nodes: 4, cluster.network.bandwidth: 100Gbit/s}
vary:
  workload.schedule: [gpipe, 1f1b]
  workload.microbatch: [8, 64]
  devices.gpu.memory: [4GiB, 32GiB]
runs: 3
