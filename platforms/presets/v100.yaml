format: 1
name: v100
description: one Tesla V100 of 32 GiB and 250 W, with measured kernels; the host's power is left out
sources:
  link: imported from a profiler trace of a V100-DGXS (github.com/pytorch/kineto)
devices:
  gpu:
    model: v100
    count: 1
    link: {bandwidth: 6.535815GB/s, latency: 10us}
runtime: starpu
