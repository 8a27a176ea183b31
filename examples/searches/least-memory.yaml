# How little GPU memory is enough to train GPT-2, if a step may take 10% longer than with plenty?
format: 1
platforms: [h100]
workloads: ["gpt2:batch=16,microbatch=16"]
schedulers: [foresight]
set: {devices.cpu.count: 0}
vary:
  devices.gpu.memory: 4GiB to 68GiB by 128MiB
search:
  minimize: devices.gpu.memory
  limits: [time <= best + 10%]
