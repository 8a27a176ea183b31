format: 1
name: v100-pcie
description: one Tesla V100 PCIe of 32 GB; the host's power is left out
sources:
  transfer_power: estimates, not measured
  links: estimates, at 80% of the nominal rates
  host_speed: that of a host beside an A100, fitted to its forward passes (github.com/yifueve/energaizer-ispass26-artifact)
host_speed: 0.52
transfer_power: {device: 40W, pj_per_device_byte: 60, pj_per_link_byte: 60, pj_per_host_byte: 150}
devices:
  gpu:
    model: v100-pcie
    count: 1
    memory: 31GiB
    link: {bandwidth: 12.6GB/s, latency: 10us}
runtime: starpu
