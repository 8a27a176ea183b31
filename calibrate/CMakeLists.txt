dagcast_layer(calibrate . LINKS dagcast_importers dagcast_kernels PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS}
              EXCLUDE "/calibrate/(meter|gpu)/")

if(DAGCAST_HAS_NATIVE)
  file(GLOB meter_sources CONFIGURE_DEPENDS meter/*.cpp)
  add_executable(dagcast-meter ${meter_sources})
  dagcast_use_precompiled_headers(dagcast-meter)
  target_compile_options(dagcast-meter PRIVATE -fopenmp-simd)
  target_link_libraries(dagcast-meter PRIVATE dagcast_calibrate dagcast_native)
endif()

file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/pytorch/dagcast_measure.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/dagcast_measure.py SYMBOLIC)
