# On platform.yaml: 1.001 s up, 2 s on the GPU, 0.501 s down and 1 s on the core.
format: 1
data:
  a: {size: 1GB}
  t: {size: 500MB, temporary: true}
tasks:
  - {name: first, kernel: gemm, shape: 8x8x8, read: [a], write: [t]}
  - {name: second, read: [t], time: {cpu: 1s}}
