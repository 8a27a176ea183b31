# For find_package(dagcast). Defines the library dagcast::dagcast, the program dagcast::program, and:
#
#   dagcast_add_plugin(NAME SOURCE...)   builds NAME.so, for dagcast's --plugin

include(CMakeFindDependencyMacro)
find_dependency(fmt)

if(NOT TARGET dagcast::dagcast)
  get_filename_component(dagcast_PREFIX "${CMAKE_CURRENT_LIST_DIR}/../../.." REALPATH)
  add_library(dagcast::dagcast SHARED IMPORTED)
  set_target_properties(dagcast::dagcast PROPERTIES
    IMPORTED_LOCATION "${dagcast_PREFIX}/lib/libdagcast.so"
    IMPORTED_SONAME libdagcast.so
    INTERFACE_INCLUDE_DIRECTORIES "${dagcast_PREFIX}/include/dagcast"
    # So that a plug-in loads where only the wheel is installed.
    INTERFACE_LINK_LIBRARIES fmt::fmt-header-only
    INTERFACE_COMPILE_FEATURES cxx_std_20
    # Fused multiply-adds round differently, and one flipped tie changes a whole schedule.
    INTERFACE_COMPILE_OPTIONS -ffp-contract=off)
  add_executable(dagcast::program IMPORTED)
  set_target_properties(dagcast::program PROPERTIES IMPORTED_LOCATION "${dagcast_PREFIX}/bin/dagcast")
endif()

function(dagcast_add_plugin name)
  add_library(${name} MODULE ${ARGN})
  # Hidden, so that two plug-ins may each have a class of the same name.
  set_target_properties(${name} PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(${name} PRIVATE dagcast::dagcast)
  target_link_options(${name} PRIVATE LINKER:--no-undefined)
  if(NOT CMAKE_BUILD_TYPE)
    target_compile_options(${name} PRIVATE -O2)
  endif()
endfunction()
