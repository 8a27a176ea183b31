# A made-up machine for fpga.yaml. Its FPGA runs only gemm, in a quick design and in a frugal one.
format: 1
name: fpga-machine
devices:
  cpu: {kind: cpu, count: 4, peak: 50GFLOP/s, memory_bandwidth: 40GB/s, idle_power: 1W, busy_power: 9W,
        power_is_estimate: true}
  fpga: {kind: fpga, memory: 8GiB, link: {bandwidth: 6GB/s}, runs_only: [gemm], idle_power: 2W, busy_power: 70W,
         power_is_estimate: true}
kernels:
  gemm@quick:
    fpga: [{shape: 960x960x960, time: 4ms, power: 70W}]
  gemm@frugal:
    fpga: [{shape: 960x960x960, time: 7ms, power: 16W}]
