dagcast_layer(interface . HEADERS json.hpp request.hpp result.hpp USES core)
dagcast_layer(scenario scenario USES platforms)
dagcast_layer(traces traces USES scenario interface PRIVATE nlohmann_json::nlohmann_json)
dagcast_layer(results results USES traces PRIVATE nlohmann_json::nlohmann_json)
dagcast_layer(model model USES results schedulers)
dagcast_layer(hosting hosting USES model PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS} EXCLUDE "_main\\.cpp$")
dagcast_layer(running . FLAT USES hosting)
dagcast_layer(engines engines USES running PRIVATE SimGrid::simgrid EXCLUDE "/helper/" "/bridge/")

# A machine may have another SimGrid on the system's path. Every header of SimGrid includes this one.
file(CONFIGURE OUTPUT no_simgrid/xbt/base.h CONTENT "#error only sim/engines may use SimGrid\n")
foreach(layer IN ITEMS scenario traces results model hosting running)
  target_include_directories(dagcast_${layer} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/no_simgrid)
endforeach()

# What the programs and the plug-ins have in common. It has no importer and no workload.
set(layers core io graph platforms schedulers scenario traces results model hosting running engines)
list(TRANSFORM layers PREPEND dagcast_)
add_library(dagcast_sim SHARED)
target_link_libraries(dagcast_sim PUBLIC headers_engines PRIVATE ${layers})
set_target_properties(dagcast_sim PROPERTIES OUTPUT_NAME dagcast)
# Calls within the library stay direct, as they would in one program.
target_link_options(dagcast_sim PRIVATE LINKER:-Bsymbolic-functions)

# A study must not reuse runs once a policy or the model has changed, which the version alone would not show.
set(folders core platforms workloads importers kernels schedulers sim)
list(TRANSFORM folders REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/\\1/*" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE model_sources CONFIGURE_DEPENDS ${patterns})
list(FILTER model_sources INCLUDE REGEX "\\.(cpp|hpp|inc|yaml)$")
set(hash_file ${CMAKE_CURRENT_BINARY_DIR}/generated/source_hash.inc)
add_custom_command(OUTPUT ${hash_file} DEPENDS ${model_sources} VERBATIM COMMENT "Hashing the model's sources"
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${hash_file} "-DSOURCES=${model_sources}"
                           -P ${PROJECT_SOURCE_DIR}/cmake/HashSources.cmake)
target_sources(dagcast_engines PRIVATE ${hash_file})
set_source_files_properties(engines/versions.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated
  COMPILE_DEFINITIONS "DAGCAST_VERSION=\"${PROJECT_VERSION}\";DAGCAST_STARPU_BUILDS=\"${DAGCAST_STARPU_BUILDS}\"")

add_executable(dagcast-worker hosting/worker_main.cpp)
target_link_libraries(dagcast-worker PRIVATE dagcast_importers)

# The bridge is compiled once for each build of StarPU.
file(GLOB bridge_sources CONFIGURE_DEPENDS engines/starpu/bridge/*.cpp)

if(TARGET StarPU::simgrid)
  file(GLOB starpu_sources CONFIGURE_DEPENDS engines/starpu/helper/*.cpp)
  add_executable(dagcast-starpu ${bridge_sources} ${starpu_sources})
  dagcast_use_precompiled_headers(dagcast-starpu)
  target_link_libraries(dagcast-starpu PRIVATE dagcast_importers StarPU::simgrid SimGrid::simgrid)
  # StarPU's library has the program's main; see engines/starpu/helper/main.cpp.
  target_link_options(dagcast-starpu PRIVATE LINKER:--wrap=main)
endif()

if(DAGCAST_HAS_NATIVE)
  file(GLOB native_sources CONFIGURE_DEPENDS engines/native/helper/*.cpp)
  list(FILTER native_sources EXCLUDE REGEX "_main\\.cpp$")
  add_library(dagcast_native STATIC ${bridge_sources} ${native_sources})
  dagcast_use_precompiled_headers(dagcast_native)
  target_link_libraries(dagcast_native PUBLIC dagcast_importers dagcast_cpu_kernels PRIVATE StarPU::native PkgConfig::Hwloc)
  add_executable(dagcast-native engines/native/helper/native_main.cpp)
  target_link_libraries(dagcast-native PRIVATE dagcast_native)
endif()
