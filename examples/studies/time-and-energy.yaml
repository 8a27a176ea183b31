format: 1
name: How much time does dmdas give up to save energy, as gamma grows?
platforms: [two-speeds.yaml]
workloads: ["cholesky:tiles=16"]
schedulers: [dmdas, "dmdas:gamma=1500000", "dmdas:gamma=30000000"]
runs: 10
