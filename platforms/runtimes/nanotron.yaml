format: 1
description: Hugging Face's nanotron
base: pytorch
host_waits_for_inputs: true
training_options: {kernels: eager_activation+eager_loss, gradient_precision: fp32, stage_blocks: weights}
