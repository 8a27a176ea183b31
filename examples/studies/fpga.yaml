format: 1
name: What does an FPGA that runs one kernel bring, and when is its frugal design chosen?
platforms: [fpga-machine.yaml]
workloads: ["cholesky:tiles=20"]
schedulers: [heteroprio, dmdas, "dmdas:gamma=1000000"]
vary:
  devices.fpga.count: [0, 1]
runs: 5
