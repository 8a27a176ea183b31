format: 1
description: Hugging Face's nanotron
base: pytorch
host_waits_for_inputs: true
training_options: {kernels: eager_activation+eager_loss, gradient_precision: fp32, stage_blocks: weights, regather: false}
# Fitted to the steps and the memory of the Ultra-Scale Playbook (Tazi et al., 2025), on 8 H100s.
operator_overhead: 94us
collective_overhead: 100us
kernel_slowdowns: {products: 1.23, fused_attention: 1.33}
memory_slack: 10%
