format: 1
description: LLMQ, a trainer written in CUDA that replays its steps as CUDA graphs (github.com/IST-DASLab/llmq)
base: pytorch
operator_overhead: 0us
library_overhead: 0us
adds_gradients_apart: false
collective_overhead: 0us
training_options: {state: bf16, update: gpu}
