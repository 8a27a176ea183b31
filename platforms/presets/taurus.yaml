format: 1
name: taurus
description: 12 cores of two Xeon E5-2630, with a measured power curve
sources:
  power: wattmeter means with 0, 1, 2 and 12 busy cores, from github.com/paugier/nbabel
  peaks: nominal figures of the processor, with four channels of DDR3-1333 a socket
  frequency states: their powers are estimates, for a voltage that falls from 1.05 V to 0.8 V with the frequency
base_power: 103.7W
devices:
  cpu:
    kind: cpu
    count: 12
    sockets: 2
    peak: 36.8GFLOP/s
    memory_bandwidth: 85.3GB/s
    worker_bandwidth: 10GB/s
    idle_power: 0W
    power_by_busy_workers: {1: 28.5W, 2: 50.7W, 12: 115.8W}
    frequency_states:
      - {frequency: 1.2GHz, busy_power: 2.92W, power_is_estimate: true}
      - {frequency: 1.6GHz, busy_power: 4.83W, power_is_estimate: true}
      - {frequency: 2GHz, busy_power: 7.34W, power_is_estimate: true}
      - {frequency: 2.3GHz, busy_power: 9.65W}
