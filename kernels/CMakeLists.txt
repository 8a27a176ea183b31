dagcast_layer(kernels . USES graph LINKS dagcast_sim EXCLUDE "/kernels/(cpu|gpu)/")

if(DAGCAST_HAS_NATIVE)
  file(GLOB cpu_sources CONFIGURE_DEPENDS cpu/*.cpp)
  add_library(dagcast_cpu_kernels STATIC ${cpu_sources})
  target_link_libraries(dagcast_cpu_kernels PUBLIC dagcast_kernels PRIVATE PkgConfig::OpenBlas ${DNNL_LIBRARY} gomp)
  # The project's own loops are timed beside those of the libraries, so they are vectorised too.
  target_compile_options(dagcast_cpu_kernels PRIVATE -O3 -fopenmp-simd -fno-math-errno -fno-trapping-math)
endif()
