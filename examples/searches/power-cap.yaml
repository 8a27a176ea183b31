# Which power cap and micro-batch train Llama 3 1B with the least energy, if a step must end within its deadline?
format: 1
platforms: [h100]
workloads: ["llama3-1b:batch=8,sequence=2048"]
vary:
  devices.gpu.power_cap: 200W to 700W by 4W
  workload.microbatch: [1, 2, 4, 8]
search:
  minimize: energy
  limits: [time <= 300ms]
