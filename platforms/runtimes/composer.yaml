format: 1
description: MosaicML's Composer, which trains with PyTorch's FSDP
base: pytorch
kernel_slowdowns: {triton: 1.85, concat: 3.5, products: 1.08, memory_bound: 1.5}
