format: 1
name: v100-pcie-16gb
description: one Tesla V100 PCIe of 16 GB; the host's power is left out
sources:
  links: estimates, at 80% of the nominal rates
  host_speed: that of a host beside an A100, fitted to its forward passes (github.com/yifueve/energaizer-ispass26-artifact)
host_speed: 0.52
devices:
  gpu:
    model: v100-pcie-16gb
    count: 1
    memory: 15GiB
    link: {bandwidth: 12.6GB/s, latency: 10us}
runtime: starpu
