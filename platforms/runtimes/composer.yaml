format: 1
description: MosaicML's Composer, which trains with PyTorch's FSDP
base: pytorch
training_options: {checkpoints: reentrant}
kernel_slowdowns: {triton: 1.5}
