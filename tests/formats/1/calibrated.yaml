format: 1
name: calibrated
sources:
  gpu hardware: 1 x Made-up GPU
  gpu kernels of raw samples: "measured 2026-01-31, with CUDA 12040"
devices:
  gpu:
    kind: gpu
    count: 1
    memory: 9000MiB
    peak: 10000GFLOP/s
    memory_bandwidth: 800GB/s
    kernel_latency: 2us
runtime:
  pooled_buffer_size: 4194304B
  prefetch_takes_ownership: true
  prefetched_outputs_stay_held: true
  write_back_blocks_worker: true
  free_waits_for_transfers: true
  peer_copies_block_uploads: true
  estimates_assume_contention: true
  eviction: starpu
links:
  - {from: gpu0, to: host, bandwidth: 10GB/s, latency: 10us}
  - {from: host, to: gpu0, bandwidth: 10GB/s, latency: 10us}
kernels:
  gemm:
    gpu:
      - {shape: 960x960x960, time: 750us, stddev: 10us, samples: 3}
