format: 1
name: Do tasks that unfold beat both large and small tiles?
platforms: [attila, mirage, sirocco]
workloads: ["cholesky:tiles=24,tile=960", "cholesky:tiles=72,tile=320", "cholesky:tiles=24,tile=960,split=3"]
schedulers: [dmdas]
runs: 5
