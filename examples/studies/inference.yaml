format: 1
name: How does latency grow as requests come faster? See the requests columns of results.csv
platforms: [gpu-cluster.yaml]
workloads: ["resnet50:requests=200,replicas=2"]
schedulers: [eager]
set: {cluster.nodes: 2}
vary:
  workload.interval: [10ms, 1ms, 0.5ms]
runs: 3
