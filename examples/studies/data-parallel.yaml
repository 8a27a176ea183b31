format: 1
name: How much of the all-reduce hides behind the backward pass?
platforms: [gpu-cluster.yaml]
workloads: ["resnet50:batch=512,replicas=16"]
schedulers: [eager]
vary:
  workload.allreduce: [ring, tree]
  workload.bucket: [5MiB, 1GiB]
  cluster.network.bandwidth: [10Gbit/s, 100Gbit/s]
runs: 3
