format: 1
data:
  a: {size: 1000000000B}
  t: {size: 500000000B, temporary: true}
tasks:
  - {name: first, kernel: gemm, shape: 8x8x8, read: [a], write: [t]}
  - {name: second, time: {cpu: 1s}, read: [t]}
