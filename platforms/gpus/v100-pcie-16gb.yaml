format: 1
description: Tesla V100 PCIe of 16 GB
base: v100-pcie
device: {memory: 16GiB}
