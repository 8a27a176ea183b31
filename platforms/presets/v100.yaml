format: 1
name: v100
description: one Tesla V100 of 32 GiB and 250 W, with measured kernels; the host's power is left out
sources:
  transfer_power: estimates, not measured
  host_speed: an estimate, that of a host beside an A100
  link: imported from a profiler trace of a V100-DGXS (github.com/pytorch/kineto)
host_speed: 0.52
transfer_power: {device: 40W, pj_per_device_byte: 60, pj_per_link_byte: 60, pj_per_host_byte: 150}
devices:
  gpu:
    model: v100
    count: 1
    link: {bandwidth: 6.535815GB/s, latency: 10us}
runtime: starpu
