format: 1
name: Does the best scheduler for Smith-Waterman depend on how much can be pruned?
platforms: [taurus, mirage]
workloads: [wavefront]
schedulers: [eager, lws, dmdas]
vary:
  workload.similarity: [0%, 50%, 100%]
runs: 20
