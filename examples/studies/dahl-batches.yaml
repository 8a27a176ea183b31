format: 1
name: DAHL's CNN by batch size and cores, on the shapes of Fashion-MNIST and CIFAR-10
platforms: [dahl-28]
workloads:
  - dahl-cnn:image=28x28x1,classes=10,samples=8192,epochs=5
  - dahl-cnn:image=32x32x3,classes=10,samples=8192,epochs=5
schedulers: [dmda]
vary:
  workload.batch: [1, 2, 4, 8, 16, 32, 64, 128, 256]
  devices.cpu.count: [8, 18, 28]
runs: 3
