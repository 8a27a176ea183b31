dagcast_layer(schedulers . USES platforms PRIVATE ${METIS_LIBRARY})

# A plug-in compiles these headers in, so any change to one of them is a new version of the binary interface.
set(DAGCAST_POLICY_HEADERS
    core/graph/access.hpp core/graph/annotations.hpp core/graph/collective.hpp platforms/collective_curve.hpp
    core/error.hpp core/ids.hpp core/graph/kernel.hpp core/options.hpp core/random.hpp
    core/graph/task_graph.hpp core/graph/training_notes.hpp platforms/cluster.hpp platforms/gpu_model.hpp platforms/machine.hpp platforms/platform.hpp
    platforms/power_settings.hpp platforms/runtime_settings.hpp schedulers/candidate_eviction.hpp
    schedulers/eviction_policy.hpp schedulers/plugin.hpp schedulers/runtime.hpp schedulers/scheduler.hpp)
set(DAGCAST_POLICY_HEADERS ${DAGCAST_POLICY_HEADERS} PARENT_SCOPE)
list(TRANSFORM DAGCAST_POLICY_HEADERS PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE SOURCES)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${SOURCES})
include(${PROJECT_SOURCE_DIR}/cmake/HashSources.cmake)
string(SUBSTRING ${hash} 0 12 hash)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/plugin_interface.hpp
     CONTENT "#pragma once\n\n#define DAGCAST_PLUGIN_INTERFACE \"1-${hash}\"\n")
target_include_directories(headers_schedulers INTERFACE ${PROJECT_BINARY_DIR}/generated)
