# 3x3x3x4 + 4, 2x4 and 64x10 + 10 parameters.
format: 1
name: small
input: 8x8x3
layers:
  - {type: conv, filters: 4, kernel: 3, padding: 1}
  - {name: normal, type: batchnorm}
  - {name: active, type: relu}
  - {type: add, inputs: [normal, active]}
  - {type: maxpool, kernel: 2}
  - {type: dense, outputs: 10}
