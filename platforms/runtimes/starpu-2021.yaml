format: 1
description: the 2021 branch of StarPU, as the V100 runs of Gonthier, Marchal and Thibault show it
base: starpu
pipeline_depth: 5
prefetch_evicts: false
prefetch_refreshes_recency: false
prefetches_share_requests: true
eviction_waits_for_kernel: true
starpu_may_override: true
scheduler_options:
  darts: {prefetch: 10, hears_evictions: false}
  dmdar: {counts_requests: true}
  dmdas: {counts_requests: true}
  hfp: {prefetch: 10}
