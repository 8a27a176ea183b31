format: 1
name: every-field
description: a made-up cluster
sources: {all: made up}
memory: 8GB
base_power: 50W
link_speedup: 2
buses: {pcie: {bandwidth: 20GB/s}}
links: [{from: host, to: gpu1, bandwidth: 6GB/s, latency: 10us, via: [pcie], both_ways: true}]
disk: {bandwidth: 2GB/s, write_bandwidth: 1GB/s, latency: 100us, read_ahead: 10}
devices:
  cpu:
    kind: cpu
    count: 2
    sockets: 2
    peak: 10GFLOP/s
    memory_bandwidth: 20GB/s
    worker_bandwidth: 15GB/s
    shares_bandwidth: true
    socket_link_bandwidth: 5GB/s
    idle_power: 1W
    power_by_busy_workers: {1: 10W, 2: 16W}
  small:
    kind: cpu
    cores: 2
    peak: 1GFLOP/s
    bandwidth_by_cores: [4GB/s, 6GB/s]
    idle_power: 1W
    busy_power: 4W
    frequency: 1GHz
    frequency_states: [{frequency: 1GHz, busy_power: 2W}, {frequency: 2GHz, busy_power: 4W}]
  gpu:
    kind: gpu
    count: 2
    memory: 2GB
    link: {bandwidth: 12GB/s, latency: 10us, via: [pcie], shared_by: 2}
    peer_link: {bandwidth: 48GB/s, latency: 5us, via: [pcie], switched: true}
    peak: 4TFLOP/s
    peak_fp64: 1TFLOP/s
    peak_tf32: 8TFLOP/s
    peak_fp16: 16TFLOP/s
    peak_bf16: 16TFLOP/s
    compute_efficiency: 60%
    bandwidth_efficiency: 90%
    kernel_latency: 5us
    speedup: 1.5
    runs_only: [gemm]
    idle_power: 30W
    busy_power: 250W
    power_is_estimate: true
    power_cap: 200W
    cap_curve: [{cap: 150W, power: 145W, speed: 80%}, {cap: 250W, speed: 100%}]
kernels:
  gemm:
    gpu: [{shape: 960x960x960, precision: fp32, time: 1ms, stddev: 20us, power: 230W, tail: 50us, samples: 100}]
  mine:
    small:
      - {shape: 8, flops: 1MFLOP, bytes: 1kB, time: 2ms, slowdown: 1.2,
         deciles: [1ms, 1ms, 2ms, 2ms, 2ms, 2ms, 2ms, 2ms, 3ms, 3ms]}
fits:
  gemm:
    gpu: [{precision: fp32, latency: 20us, compute: 2TFLOP/s, bandwidth: 500GB/s}]
cluster:
  nodes: 2
  other_nodes: [{nodes: 1, set: {devices.small.count: 0}}]
  network:
    topology: fat-tree
    bandwidth: 100Gbit/s
    latency: 1us
    down: [2, 2]
    up: [1, 2]
    parallel_links: [1, 1]
    idle_power: 5W
    busy_power: 10W
    power_is_estimate: true
runtime:
  submit_overhead: 1us
  release_overhead: 1us
  poll_overhead: 1us
  wake_overhead: 1us
  task_overhead: 1us
  access_overhead: 1us
  launch_overhead: 1us
  transfer_overhead: 1us
  allocation_overhead: 1us
  free_overhead: 1us
  host_pinning_per_mib: 1us
  clearing_per_mib: 1us
  scheduler_overheads: {default: 1us}
  contention_overheads: {default: 1us}
  pooled_buffer_size: 1MiB
  pipeline_depth: 2
  queue_length: 2
  unfold_below: 2
  eviction: lru
  submission_takes_worker: false
  application_pauses: false
  prefetch_evicts: false
  prefetch_refreshes_recency: false
  prefetches_share_requests: false
  requests_count_as_loading: false
  eviction_waits_for_kernel: false
  schedulers_hear_of_evictions: false
  updated_data_start_on_device: false
  prefetch_takes_ownership: false
  prefetched_outputs_stay_held: false
  write_back_blocks_worker: false
  free_waits_for_transfers: false
  peer_copies_block_uploads: false
  estimates_assume_contention: false
  starpu_may_override: false
