format: 1
description: Tesla V100 SXM2 of 16 GB
base: v100
device: {memory: 16GiB}
