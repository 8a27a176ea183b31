format: 1
name: DAHL's CNN by image size and cores
platforms: [dahl-28]
workloads: ["dahl-cnn:batch=32,samples=8192,epochs=5"]
schedulers: [dmda]
vary:
  workload.image: [26x34x3, 68x90x3, 135x180x3, 270x360x3]
  devices.cpu.count: [8, 18, 28]
runs: 3
