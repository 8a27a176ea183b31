format: 1
name: Do the cores help a saturated GPU to train a network?
platforms: [mirage]
workloads: ["resnet18:batch=256,microbatch=2,in_flight=all"]  # the cores need micro-batches of their own
schedulers: [metis, "metis:steal=true", heteroprio, dmdas]
set: {devices.gpu.count: 1}
vary:
  devices.cpu.count: [0, 9]
runs: 5
