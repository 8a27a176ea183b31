format: 1
name: Do schedulers that plan for memory avoid thrashing?
platforms: [gemini]
workloads: [gemm2d]
schedulers: [heft, mheft, hfp, darts]
set: {devices.cpu.count: 0, devices.gpu.count: 2, devices.gpu.memory: 500MiB}
vary:
  workload.blocks: [20, 60, 100]
runs: 3
