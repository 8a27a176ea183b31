dagcast_layer(calibrate . LINKS dagcast_importers dagcast_kernels PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS}
              EXCLUDE "/calibrate/(meter|gpu)/")

if(DAGCAST_HAS_NATIVE)
  file(GLOB meter_sources CONFIGURE_DEPENDS meter/*.cpp)
  add_executable(dagcast-meter ${meter_sources})
  dagcast_use_precompiled_headers(dagcast-meter)
  target_link_libraries(dagcast-meter PRIVATE dagcast_calibrate dagcast_native)
endif()
