format: 1
description: H800 SXM
base: h100
sources:
  h800 figures: those of the H100, but for the maker's nominal peak_fp64
device:
  peak_fp64: 1TFLOP/s
