format: 1
description: MosaicML's Composer, which trains with PyTorch's FSDP
base: pytorch
# Fitted to MPT's steps on 8 to 512 A100s and H100s (github.com/mosaicml/llm-foundry).
kernel_slowdowns: {triton: 1.85, concat: 3.5, products: 1.08, memory_bound: 1.5}
