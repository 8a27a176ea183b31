# Defines the target SimGrid::simgrid, for the version that scripts/build-simgrid pins.

add_library(simgrid_api INTERFACE)
add_library(SimGrid::simgrid ALIAS simgrid_api)
dagcast_cached_library(simgrid_api DAGCAST_SIMGRID_PREFIX build-simgrid)
target_include_directories(simgrid_api SYSTEM INTERFACE ${DAGCAST_SIMGRID_PREFIX}/include)
target_link_directories(simgrid_api INTERFACE ${DAGCAST_SIMGRID_PREFIX}/lib)
target_link_libraries(simgrid_api INTERFACE simgrid Boost::headers)
