# Which parallel plan trains Llama 3 8B fastest on 16 H100s?
format: 1
platforms: [dgx-h100]
workloads: ["llama3-8b:batch=64"]
set: {cluster.nodes: 2}
vary:
  workload.plan: all
search:
  minimize: time
