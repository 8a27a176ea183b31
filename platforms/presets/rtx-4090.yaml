format: 1
name: rtx-4090
description: one GeForce RTX 4090 of 24 GB, from its data sheet; the host's power is left out
sources:
  links: estimates, at 80% of the nominal rates
  power: estimates from rated power, not measured
devices:
  gpu:
    model: rtx-4090
    count: 1
    memory: 23GiB
    link: {bandwidth: 25GB/s, latency: 10us}
    idle_power: 67.5W
    busy_power: 382.5W
    power_is_estimate: true
runtime: starpu
