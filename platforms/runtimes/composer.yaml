format: 1
description: MosaicML's Composer, which trains with PyTorch's FSDP
base: pytorch
overlap_slowdown: 1.3
kernel_slowdowns: {triton: 1.8, concat: 4, products: 1.04, memory_bound: 1.8}
