format: 1
name: h200
description: one H200 SXM of 141 GB; the host's power is left out
sources:
  links: estimates, at 80% of the nominal rates
devices:
  gpu:
    model: h200
    count: 1
    memory: 139GiB
    link: {bandwidth: 50GB/s, latency: 10us}
    peer_link: {bandwidth: 360GB/s, latency: 10us, switched: true}
runtime: starpu
