format: 1
name: idgraf
description: 4 CPU workers and 8 Tesla C2050 GPUs, with measured links and linear-algebra kernels
sources:
  links, memory and kernels: measured by the StarPU team on host idgraf (github.com/starpu-runtime/starpu)
  peaks: nominal figures of the Tesla C2050 and of two Xeon X5650, which are assumed
  power: estimates from rated power, not measured
base_power: 150W
devices:
  cpu:
    kind: cpu
    count: 4
    sockets: 2
    peak: 21.3GFLOP/s
    memory_bandwidth: 64GB/s
    worker_bandwidth: 10GB/s
    idle_power: 4W
    busy_power: 15.8W
    power_is_estimate: true
  gpu:
    kind: gpu
    count: 8
    memory: 2418MiB
    peak: 1.03TFLOP/s
    peak_fp64: 0.515TFLOP/s
    memory_bandwidth: 144GB/s
    kernel_latency: 5us
    idle_power: 36W
    busy_power: 202W
    power_is_estimate: true
runtime: starpu
buses:
  pci-0000-11-00-0-down: {bandwidth: 6.634628GB/s}
  pci-0000-12-12-up: {bandwidth: 6.634628GB/s}
  pci-0000-0d-00-0-down: {bandwidth: 6.634456GB/s}
  pci-0000-0b-0d-down: {bandwidth: 6.004601GB/s}
  pci-0000-0a-0d-through: {bandwidth: 12.93778GB/s}
  pci-0000-00-13-through: {bandwidth: 13.03771GB/s}
  pci-0000-0f-12-up: {bandwidth: 6.518853GB/s}
  pci-0000-0c-00-0-down: {bandwidth: 6.634509GB/s}
  pci-0000-88-00-0-down: {bandwidth: 6.635253GB/s}
  pci-0000-86-88-down: {bandwidth: 6.017279GB/s}
  pci-0000-85-88-through: {bandwidth: 13.04196GB/s}
  pci-0000-80-8a-through: {bandwidth: 13.04196GB/s}
  pci-0000-80-8a-down: {bandwidth: 6.025793GB/s}
  host-bus: {bandwidth: 6.520981GB/s}
  pci-0000-00-13-up: {bandwidth: 6.518853GB/s}
  pci-0000-87-00-0-down: {bandwidth: 6.635277GB/s}
  pci-0000-84-00-0-down: {bandwidth: 6.635049GB/s}
  pci-0000-82-84-down: {bandwidth: 6.025793GB/s}
  pci-0000-83-00-0-down: {bandwidth: 6.63508GB/s}
  pci-0000-12-00-0-down: {bandwidth: 6.634403GB/s}
  pci-0000-10-12-down: {bandwidth: 5.985151GB/s}
  pci-0000-00-13-down: {bandwidth: 6.004601GB/s}
  pci-0000-11-11-up: {bandwidth: 6.634403GB/s}
  pci-0000-0a-0d-up: {bandwidth: 6.468889GB/s}
  pci-0000-0d-0d-up: {bandwidth: 6.634509GB/s}
  pci-0000-0c-0c-up: {bandwidth: 6.634456GB/s}
  pci-0000-85-88-up: {bandwidth: 6.52098GB/s}
  pci-0000-88-88-up: {bandwidth: 6.635277GB/s}
  pci-0000-87-87-up: {bandwidth: 6.635253GB/s}
  pci-0000-81-84-up: {bandwidth: 6.520981GB/s}
  pci-0000-84-84-up: {bandwidth: 6.63508GB/s}
  pci-0000-83-83-up: {bandwidth: 6.635049GB/s}
links:
  - {from: gpu0, to: gpu1, bandwidth: 6.634628GB/s, latency: 18.15189us, via: [pci-0000-11-00-0-down, pci-0000-12-12-up]}
  - {from: gpu0, to: gpu2, bandwidth: 5.290661GB/s, latency: 18.87933us, via: [pci-0000-0d-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-0f-12-up, pci-0000-12-12-up]}
  - {from: gpu0, to: gpu3, bandwidth: 5.290656GB/s, latency: 18.79925us, via: [pci-0000-0c-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-0f-12-up, pci-0000-12-12-up]}
  - {from: gpu0, to: gpu4, bandwidth: 3.07076GB/s, latency: 28.08874us, via: [pci-0000-88-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0f-12-up, pci-0000-12-12-up]}
  - {from: gpu0, to: gpu5, bandwidth: 3.077363GB/s, latency: 27.68402us, via: [pci-0000-87-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0f-12-up, pci-0000-12-12-up]}
  - {from: gpu0, to: gpu6, bandwidth: 3.081101GB/s, latency: 27.68279us, via: [pci-0000-84-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0f-12-up, pci-0000-12-12-up]}
  - {from: gpu0, to: gpu7, bandwidth: 3.071317GB/s, latency: 27.42539us, via: [pci-0000-83-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0f-12-up, pci-0000-12-12-up]}
  - {from: gpu0, to: host, bandwidth: 6.518853GB/s, latency: 11.92715us, via: [pci-0000-12-12-up, pci-0000-0f-12-up, pci-0000-00-13-through, pci-0000-00-13-up, host-bus]}
  - {from: host, to: gpu0, bandwidth: 5.985151GB/s, latency: 11.01861us, via: [pci-0000-12-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-00-13-down, host-bus]}
  - {from: gpu1, to: gpu0, bandwidth: 6.634403GB/s, latency: 18.25855us, via: [pci-0000-12-00-0-down, pci-0000-11-11-up]}
  - {from: gpu1, to: gpu2, bandwidth: 5.290497GB/s, latency: 18.84152us, via: [pci-0000-0d-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-0f-12-up, pci-0000-11-11-up]}
  - {from: gpu1, to: gpu3, bandwidth: 5.290567GB/s, latency: 18.74298us, via: [pci-0000-0c-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-0f-12-up, pci-0000-11-11-up]}
  - {from: gpu1, to: gpu4, bandwidth: 3.07078GB/s, latency: 27.80138us, via: [pci-0000-88-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0f-12-up, pci-0000-11-11-up]}
  - {from: gpu1, to: gpu5, bandwidth: 3.077515GB/s, latency: 27.63269us, via: [pci-0000-87-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0f-12-up, pci-0000-11-11-up]}
  - {from: gpu1, to: gpu6, bandwidth: 3.081029GB/s, latency: 27.80449us, via: [pci-0000-84-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0f-12-up, pci-0000-11-11-up]}
  - {from: gpu1, to: gpu7, bandwidth: 3.071425GB/s, latency: 27.92574us, via: [pci-0000-83-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0f-12-up, pci-0000-11-11-up]}
  - {from: gpu1, to: host, bandwidth: 6.507263GB/s, latency: 11.95597us, via: [pci-0000-11-11-up, pci-0000-0f-12-up, pci-0000-00-13-through, pci-0000-00-13-up, host-bus]}
  - {from: host, to: gpu1, bandwidth: 5.982868GB/s, latency: 10.96221us, via: [pci-0000-11-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-00-13-down, host-bus]}
  - {from: gpu2, to: gpu0, bandwidth: 5.290538GB/s, latency: 18.7965us, via: [pci-0000-12-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-0a-0d-up, pci-0000-0a-0d-through, pci-0000-0d-0d-up]}
  - {from: gpu2, to: gpu1, bandwidth: 5.290538GB/s, latency: 18.73307us, via: [pci-0000-11-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-0a-0d-up, pci-0000-0a-0d-through, pci-0000-0d-0d-up]}
  - {from: gpu2, to: gpu3, bandwidth: 6.634509GB/s, latency: 18.16666us, via: [pci-0000-0c-00-0-down, pci-0000-0d-0d-up]}
  - {from: gpu2, to: gpu4, bandwidth: 3.071002GB/s, latency: 27.58866us, via: [pci-0000-88-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0a-0d-up, pci-0000-0a-0d-through, pci-0000-0d-0d-up]}
  - {from: gpu2, to: gpu5, bandwidth: 3.077754GB/s, latency: 27.29771us, via: [pci-0000-87-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0a-0d-up, pci-0000-0a-0d-through, pci-0000-0d-0d-up]}
  - {from: gpu2, to: gpu6, bandwidth: 3.081299GB/s, latency: 27.35696us, via: [pci-0000-84-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0a-0d-up, pci-0000-0a-0d-through, pci-0000-0d-0d-up]}
  - {from: gpu2, to: gpu7, bandwidth: 3.07132GB/s, latency: 27.37955us, via: [pci-0000-83-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0a-0d-up, pci-0000-0a-0d-through, pci-0000-0d-0d-up]}
  - {from: gpu2, to: host, bandwidth: 6.468889GB/s, latency: 11.86931us, via: [pci-0000-0d-0d-up, pci-0000-0a-0d-through, pci-0000-0a-0d-up, pci-0000-00-13-through, pci-0000-00-13-up, host-bus]}
  - {from: host, to: gpu2, bandwidth: 6.004601GB/s, latency: 10.95447us, via: [pci-0000-0d-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-00-13-down, host-bus]}
  - {from: gpu3, to: gpu0, bandwidth: 5.290505GB/s, latency: 18.82341us, via: [pci-0000-12-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-0a-0d-up, pci-0000-0a-0d-through, pci-0000-0c-0c-up]}
  - {from: gpu3, to: gpu1, bandwidth: 5.290536GB/s, latency: 18.72512us, via: [pci-0000-11-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-0a-0d-up, pci-0000-0a-0d-through, pci-0000-0c-0c-up]}
  - {from: gpu3, to: gpu2, bandwidth: 6.634456GB/s, latency: 18.16056us, via: [pci-0000-0d-00-0-down, pci-0000-0c-0c-up]}
  - {from: gpu3, to: gpu4, bandwidth: 3.070823GB/s, latency: 27.56166us, via: [pci-0000-88-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0a-0d-up, pci-0000-0a-0d-through, pci-0000-0c-0c-up]}
  - {from: gpu3, to: gpu5, bandwidth: 3.077536GB/s, latency: 27.485us, via: [pci-0000-87-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0a-0d-up, pci-0000-0a-0d-through, pci-0000-0c-0c-up]}
  - {from: gpu3, to: gpu6, bandwidth: 3.081267GB/s, latency: 27.34591us, via: [pci-0000-84-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0a-0d-up, pci-0000-0a-0d-through, pci-0000-0c-0c-up]}
  - {from: gpu3, to: gpu7, bandwidth: 3.071334GB/s, latency: 27.04759us, via: [pci-0000-83-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus, host-bus, pci-0000-00-13-up, pci-0000-00-13-through, pci-0000-0a-0d-up, pci-0000-0a-0d-through, pci-0000-0c-0c-up]}
  - {from: gpu3, to: host, bandwidth: 6.379976GB/s, latency: 11.89539us, via: [pci-0000-0c-0c-up, pci-0000-0a-0d-through, pci-0000-0a-0d-up, pci-0000-00-13-through, pci-0000-00-13-up, host-bus]}
  - {from: host, to: gpu3, bandwidth: 6.002864GB/s, latency: 11.00784us, via: [pci-0000-0c-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-00-13-down, host-bus]}
  - {from: gpu4, to: gpu0, bandwidth: 3.80399GB/s, latency: 27.88617us, via: [pci-0000-12-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-85-88-up, pci-0000-85-88-through, pci-0000-88-88-up]}
  - {from: gpu4, to: gpu1, bandwidth: 3.804098GB/s, latency: 28.01751us, via: [pci-0000-11-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-85-88-up, pci-0000-85-88-through, pci-0000-88-88-up]}
  - {from: gpu4, to: gpu2, bandwidth: 3.799685GB/s, latency: 27.86155us, via: [pci-0000-0d-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-85-88-up, pci-0000-85-88-through, pci-0000-88-88-up]}
  - {from: gpu4, to: gpu3, bandwidth: 3.800145GB/s, latency: 27.93811us, via: [pci-0000-0c-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-85-88-up, pci-0000-85-88-through, pci-0000-88-88-up]}
  - {from: gpu4, to: gpu5, bandwidth: 6.635277GB/s, latency: 17.58677us, via: [pci-0000-87-00-0-down, pci-0000-88-88-up]}
  - {from: gpu4, to: gpu6, bandwidth: 5.293782GB/s, latency: 18.1799us, via: [pci-0000-84-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-85-88-up, pci-0000-85-88-through, pci-0000-88-88-up]}
  - {from: gpu4, to: gpu7, bandwidth: 5.293769GB/s, latency: 18.20785us, via: [pci-0000-83-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-85-88-up, pci-0000-85-88-through, pci-0000-88-88-up]}
  - {from: gpu4, to: host, bandwidth: 6.520768GB/s, latency: 12.10426us, via: [pci-0000-88-88-up, pci-0000-85-88-through, pci-0000-85-88-up, pci-0000-80-8a-through, host-bus]}
  - {from: host, to: gpu4, bandwidth: 6.017069GB/s, latency: 11.00592us, via: [pci-0000-88-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus]}
  - {from: gpu5, to: gpu0, bandwidth: 3.803775GB/s, latency: 28.03319us, via: [pci-0000-12-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-85-88-up, pci-0000-85-88-through, pci-0000-87-87-up]}
  - {from: gpu5, to: gpu1, bandwidth: 3.804547GB/s, latency: 27.98021us, via: [pci-0000-11-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-85-88-up, pci-0000-85-88-through, pci-0000-87-87-up]}
  - {from: gpu5, to: gpu2, bandwidth: 3.799982GB/s, latency: 27.90245us, via: [pci-0000-0d-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-85-88-up, pci-0000-85-88-through, pci-0000-87-87-up]}
  - {from: gpu5, to: gpu3, bandwidth: 3.800523GB/s, latency: 28.02652us, via: [pci-0000-0c-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-85-88-up, pci-0000-85-88-through, pci-0000-87-87-up]}
  - {from: gpu5, to: gpu4, bandwidth: 6.635253GB/s, latency: 17.49916us, via: [pci-0000-88-00-0-down, pci-0000-87-87-up]}
  - {from: gpu5, to: gpu6, bandwidth: 5.293483GB/s, latency: 18.17734us, via: [pci-0000-84-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-85-88-up, pci-0000-85-88-through, pci-0000-87-87-up]}
  - {from: gpu5, to: gpu7, bandwidth: 5.293507GB/s, latency: 18.2033us, via: [pci-0000-83-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-85-88-up, pci-0000-85-88-through, pci-0000-87-87-up]}
  - {from: gpu5, to: host, bandwidth: 6.52098GB/s, latency: 12.09756us, via: [pci-0000-87-87-up, pci-0000-85-88-through, pci-0000-85-88-up, pci-0000-80-8a-through, host-bus]}
  - {from: host, to: gpu5, bandwidth: 6.017279GB/s, latency: 11.09825us, via: [pci-0000-87-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus]}
  - {from: gpu6, to: gpu0, bandwidth: 3.803434GB/s, latency: 27.67735us, via: [pci-0000-12-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-81-84-up, pci-0000-84-84-up]}
  - {from: gpu6, to: gpu1, bandwidth: 3.80433GB/s, latency: 27.91041us, via: [pci-0000-11-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-81-84-up, pci-0000-84-84-up]}
  - {from: gpu6, to: gpu2, bandwidth: 3.799708GB/s, latency: 27.59246us, via: [pci-0000-0d-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-81-84-up, pci-0000-84-84-up]}
  - {from: gpu6, to: gpu3, bandwidth: 3.800221GB/s, latency: 27.66429us, via: [pci-0000-0c-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-81-84-up, pci-0000-84-84-up]}
  - {from: gpu6, to: gpu4, bandwidth: 5.293758GB/s, latency: 18.17237us, via: [pci-0000-88-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-81-84-up, pci-0000-84-84-up]}
  - {from: gpu6, to: gpu5, bandwidth: 5.293607GB/s, latency: 18.23889us, via: [pci-0000-87-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-81-84-up, pci-0000-84-84-up]}
  - {from: gpu6, to: gpu7, bandwidth: 6.63508GB/s, latency: 17.60065us, via: [pci-0000-83-00-0-down, pci-0000-84-84-up]}
  - {from: gpu6, to: host, bandwidth: 6.520981GB/s, latency: 12.13292us, via: [pci-0000-84-84-up, pci-0000-81-84-up, pci-0000-80-8a-through, host-bus]}
  - {from: host, to: gpu6, bandwidth: 6.01452GB/s, latency: 11.10996us, via: [pci-0000-84-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus]}
  - {from: gpu7, to: gpu0, bandwidth: 3.80367GB/s, latency: 28us, via: [pci-0000-12-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-81-84-up, pci-0000-83-83-up]}
  - {from: gpu7, to: gpu1, bandwidth: 3.803908GB/s, latency: 28us, via: [pci-0000-11-00-0-down, pci-0000-10-12-down, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-81-84-up, pci-0000-83-83-up]}
  - {from: gpu7, to: gpu2, bandwidth: 3.799583GB/s, latency: 28us, via: [pci-0000-0d-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-81-84-up, pci-0000-83-83-up]}
  - {from: gpu7, to: gpu3, bandwidth: 3.80013GB/s, latency: 28us, via: [pci-0000-0c-00-0-down, pci-0000-0b-0d-down, pci-0000-0a-0d-through, pci-0000-00-13-through, pci-0000-00-13-down, host-bus, host-bus, pci-0000-80-8a-through, pci-0000-81-84-up, pci-0000-83-83-up]}
  - {from: gpu7, to: gpu4, bandwidth: 5.293416GB/s, latency: 18us, via: [pci-0000-88-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-81-84-up, pci-0000-83-83-up]}
  - {from: gpu7, to: gpu5, bandwidth: 5.293465GB/s, latency: 18us, via: [pci-0000-87-00-0-down, pci-0000-86-88-down, pci-0000-85-88-through, pci-0000-80-8a-through, pci-0000-81-84-up, pci-0000-83-83-up]}
  - {from: gpu7, to: gpu6, bandwidth: 6.635049GB/s, latency: 18us, via: [pci-0000-84-00-0-down, pci-0000-83-83-up]}
  - {from: gpu7, to: host, bandwidth: 6.51897GB/s, latency: 12.11709us, via: [pci-0000-83-83-up, pci-0000-81-84-up, pci-0000-80-8a-through, host-bus]}
  - {from: host, to: gpu7, bandwidth: 6.025793GB/s, latency: 11.06381us, via: [pci-0000-83-00-0-down, pci-0000-82-84-down, pci-0000-80-8a-through, pci-0000-80-8a-down, host-bus]}
kernels:
  gemm:
    cpu:
      - {shape: 320x320x320, time: 3465.41us, stddev: 74.27679us}
      - {shape: 640x640x640, time: 27446.57us, stddev: 571.3498us}
      - {shape: 960x960x960, time: 89875.2us, stddev: 968.2708us}
    gpu:
      - {shape: 320x320x320, time: 166.386us, stddev: 22.78617us}
      - {shape: 640x640x640, time: 910.7435us, stddev: 59.95142us}
      - {shape: 960x960x960, time: 2819.503us, stddev: 156.8919us}
  gemm_nn:
    cpu:
      - {shape: 320x320x320, time: 3393.927us, stddev: 85.66524us}
      - {shape: 640x640x640, time: 26822.38us, stddev: 433.2821us}
      - {shape: 960x960x960, time: 89302.13us, stddev: 1450.773us}
    gpu:
      - {shape: 320x320x320, time: 190.1352us, stddev: 26.12179us}
      - {shape: 640x640x640, time: 925.1488us, stddev: 67.68404us}
      - {shape: 960x960x960, time: 2993.506us, stddev: 163.0291us}
  getrf:
    cpu:
      - {shape: 320, time: 4307.978us, stddev: 64.74305us}
      - {shape: 640, time: 35505.24us, stddev: 445.1382us}
      - {shape: 960, time: 116973.5us, stddev: 936.8471us}
    gpu:
      - {shape: 320, time: 11329.55us, stddev: 1509.227us}
      - {shape: 640, time: 29090.4us, stddev: 3958.813us}
      - {shape: 960, time: 62254.4us, stddev: 8954.008us}
  potrf:
    cpu:
      - {shape: 320, time: 1068.29us, stddev: 20.74934us}
      - {shape: 640, time: 6632.886us, stddev: 66.34864us}
      - {shape: 960, time: 20695.76us, stddev: 74.40388us}
    gpu:
      - {shape: 320, time: 15054.33us, stddev: 681.2835us}
      - {shape: 640, time: 31042.93us, stddev: 3372.246us}
      - {shape: 960, time: 56104.29us, stddev: 6937.785us}
  syrk:
    cpu:
      - {shape: 320x320, time: 1732.705us, stddev: 74.27679us}
      - {shape: 640x640, time: 13723.28us, stddev: 571.3498us}
      - {shape: 960x960, time: 44937.6us, stddev: 968.2708us}
    gpu:
      - {shape: 320x320, time: 83.193us, stddev: 22.78617us}
      - {shape: 640x640, time: 455.3718us, stddev: 59.95142us}
      - {shape: 960x960, time: 1409.752us, stddev: 156.8919us}
  trsm:
    cpu:
      - {shape: 320x320, time: 1979.166us, stddev: 87.98869us}
      - {shape: 640x640, time: 14826.64us, stddev: 250.6296us}
      - {shape: 960x960, time: 47114.69us, stddev: 433.7925us}
    gpu:
      - {shape: 320x320, time: 699.2153us, stddev: 91.32961us}
      - {shape: 640x640, time: 2637.963us, stddev: 252.5094us}
      - {shape: 960x960, time: 6555.143us, stddev: 698.955us}
  trsm_ll:
    cpu:
      - {shape: 320x320, time: 2469.013us, stddev: 55.95193us}
      - {shape: 640x640, time: 16675.28us, stddev: 196.4808us}
      - {shape: 960x960, time: 52167.45us, stddev: 466.4151us}
    gpu:
      - {shape: 320x320, time: 733.2874us, stddev: 108.8971us}
      - {shape: 640x640, time: 2815.116us, stddev: 374.1397us}
      - {shape: 960x960, time: 6776.809us, stddev: 872.4147us}
  trsm_ru:
    cpu:
      - {shape: 320x320, time: 1946.809us, stddev: 82.16247us}
      - {shape: 640x640, time: 14239.7us, stddev: 228.1585us}
      - {shape: 960x960, time: 46409.91us, stddev: 543.7505us}
    gpu:
      - {shape: 320x320, time: 476.6547us, stddev: 109.7888us}
      - {shape: 640x640, time: 1823.506us, stddev: 305.3973us}
      - {shape: 960x960, time: 4045.501us, stddev: 397.8105us}
