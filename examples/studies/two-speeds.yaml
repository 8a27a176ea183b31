# A made-up machine for time-and-energy.yaml: two like sets of cores, of which one is clocked down.
format: 1
name: two-speeds
base_power: 1W
devices:
  fast: &cores
    kind: cpu
    count: 4
    peak: 48GFLOP/s
    worker_bandwidth: 10GB/s
    idle_power: 0.1W
    busy_power: 12W
    power_is_estimate: true
    frequency_states:
      - {frequency: 1.5GHz, busy_power: 2.5W}
      - {frequency: 3GHz, busy_power: 12W}
  slow: {<<: *cores, count: 8, frequency: 1.5GHz}
