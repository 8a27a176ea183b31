# A made-up cluster for the parallel studies: 16 nodes of one GPU, under a fat tree whose top is four times too narrow.
format: 1
name: gpu-cluster
base_power: 150W
devices:
  gpu:
    kind: gpu
    memory: 32GiB
    peak: 14TFLOP/s
    memory_bandwidth: 900GB/s
    link: {bandwidth: 12GB/s, latency: 10us}
    idle_power: 40W
    busy_power: 250W
    power_is_estimate: true
cluster:
  nodes: 16
  network:
    topology: fat-tree
    down: [4, 4]
    up: [1, 1]
    bandwidth: 25Gbit/s
    latency: 2us
    idle_power: 15W
    busy_power: 25W
    power_is_estimate: true
