format: 1
name: a100-80gb
description: one A100 SXM of 80 GB; the host's power is left out
sources:
  links: estimates, at 80% of the nominal rates
  host_speed: that of a host beside an A100, fitted to its forward passes (github.com/yifueve/energaizer-ispass26-artifact)
host_speed: 0.52
devices:
  gpu:
    model: a100-80gb
    count: 1
    memory: 79GiB
    link: {bandwidth: 25GB/s, latency: 10us}
    peer_link: {bandwidth: 240GB/s, latency: 10us, switched: true}
runtime: starpu
