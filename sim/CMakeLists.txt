dagcast_layer(sim TYPE SHARED USES dagcast_core dagcast_platforms dagcast_workloads dagcast_importers dagcast_schedulers
              PRIVATE PkgConfig::SimGrid nlohmann_json::nlohmann_json ${GLPK_LIBRARY} ${CMAKE_DL_LIBS}
              EXCLUDE "_main\\.cpp$" "/helper/" "/bridge/")
set_target_properties(dagcast_sim PROPERTIES OUTPUT_NAME dagcast)
# Calls within the library stay direct, as they would in one program.
target_link_options(dagcast_sim PRIVATE LINKER:-Bsymbolic-functions)

# A study must not reuse runs once a policy or the model has changed, which the version alone would not show.
set(folders core platforms workloads importers kernels schedulers sim)
list(TRANSFORM folders REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/\\1/*" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE model_sources CONFIGURE_DEPENDS ${patterns})
list(FILTER model_sources INCLUDE REGEX "\\.(cpp|hpp|yaml)$")
set(hash_file ${CMAKE_CURRENT_BINARY_DIR}/generated/source_hash.inc)
add_custom_command(OUTPUT ${hash_file} DEPENDS ${model_sources} VERBATIM COMMENT "Hashing the model's sources"
                   COMMAND ${CMAKE_COMMAND} -DOUTPUT=${hash_file} "-DSOURCES=${model_sources}"
                           -P ${PROJECT_SOURCE_DIR}/cmake/HashSources.cmake)
target_sources(dagcast_sim PRIVATE ${hash_file})
set_source_files_properties(versions.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated
  COMPILE_DEFINITIONS "DAGCAST_VERSION=\"${PROJECT_VERSION}\";DAGCAST_STARPU_BUILDS=\"${DAGCAST_STARPU_BUILDS}\"")

add_executable(dagcast-worker process/worker_main.cpp)
target_link_libraries(dagcast-worker PRIVATE dagcast_sim)

# The bridge is compiled once for each build of StarPU.
file(GLOB bridge_sources CONFIGURE_DEPENDS starpu/bridge/*.cpp)

if(TARGET StarPU::simgrid)
  file(GLOB starpu_sources CONFIGURE_DEPENDS starpu/helper/*.cpp)
  add_executable(dagcast-starpu ${bridge_sources} ${starpu_sources})
  dagcast_unite_folders(dagcast-starpu)
  target_link_libraries(dagcast-starpu PRIVATE dagcast_sim StarPU::simgrid PkgConfig::SimGrid)
  # StarPU's library has the program's main; see starpu/helper/main.cpp.
  target_link_options(dagcast-starpu PRIVATE LINKER:--wrap=main)
endif()

if(DAGCAST_HAS_NATIVE)
  file(GLOB native_sources CONFIGURE_DEPENDS native/helper/*.cpp)
  list(FILTER native_sources EXCLUDE REGEX "_main\\.cpp$")
  add_library(dagcast_native STATIC ${bridge_sources} ${native_sources})
  dagcast_unite_folders(dagcast_native)
  target_link_libraries(dagcast_native PUBLIC dagcast_sim dagcast_cpu_kernels PRIVATE StarPU::native PkgConfig::Hwloc)
  add_executable(dagcast-native native/helper/native_main.cpp)
  target_link_libraries(dagcast-native PRIVATE dagcast_native)
endif()
