# A chain on one core: 1 + 2 + 3 + 4 + 5 s of tasks, from 10 s on, and 2 x 3 s for the last, which unfolds.
format: 1
name: every-field
description: a made-up graph
parameters: 7
warnings: [kept from an import]
recorded: {time: 40s, workers: {cpu: 1}}
submit_before_start: false
tiles_per_block: 2
data:
  a: {size: 4MB, owner: 0, merge_time: {cpu: 0s}}
  b: {size: 4MB, tile: [0, 1], merge: {shape: 1000000, precision: fp32}}
  t: {size: 1MB, temporary: true}
unfoldings:
  halves:
    parts: {top: {of: 0, size: 2MB}, bottom: {of: 0, size: 2MB}}
    tasks: [{update: top, time: {cpu: 3s}}, {accesses: [{update: bottom}], time: {cpu: 3s}}]
tasks:
  - {name: one, submit_at: 10s, read: [b], write: [t], time: {cpu: [1s, 9s]}, priority: 3, wont_use: [b], rank: 0}
  - {name: two, update: [t], kernel: gemm, shape: 8x8x8, precision: fp64, time: {cpu: 2s}, fixed: true, node: 0}
  - {name: three, accesses: [{read: t}], accumulate: [a], flops: 1GFLOP, bytes: 1MB, time: {cpu: 3s}, pause: 0B}
  - {name: four, reduce: [a], time: {cpu: 4s}, answers_request_at: 10s}
  - {name: five, after: [four], time: {cpu: 5s}, score: 1, bound: 2}
  - {after: [five], update: [b], time: {cpu: 60s}, unfolds: halves}
