# Defines the targets StarPU::simgrid and StarPU::native, unless their engines are switched off.

option(DAGCAST_STARPU "Build the starpu and native engines" ON)
set(DAGCAST_STARPU_SOURCE "" CACHE PATH "A StarPU 1.4 source tree to build, in place of Debian's")
set(DAGCAST_STARPU_PREFIX "" CACHE PATH "An installed StarPU 1.4 in SimGrid mode, in place of building one")
set(DAGCAST_STARPU_NATIVE_PREFIX "" CACHE PATH "An installed native StarPU 1.4, in place of building one")

function(check_starpu_install mode prefix)
  set(config ${prefix}/include/starpu/1.4/starpu_config.h)
  set(found_mode "")
  if(EXISTS ${config})
    set(found_mode native)
    file(STRINGS ${config} simgrid_line REGEX "^#define STARPU_SIMGRID 1")
    if(simgrid_line)
      set(found_mode simgrid)
    endif()
  endif()
  if(NOT found_mode STREQUAL mode)
    message(FATAL_ERROR "${prefix} holds no StarPU 1.4 that was configured for ${mode} mode")
  endif()
endfunction()

function(add_starpu mode prefix)
  add_library(starpu_${mode} INTERFACE)
  add_library(StarPU::${mode} ALIAS starpu_${mode})
  if(prefix)
    check_starpu_install(${mode} ${prefix})
  else()
    set(script ${PROJECT_SOURCE_DIR}/scripts/build-starpu)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
    execute_process(COMMAND ${script} --print-prefix ${mode} ${DAGCAST_STARPU_SOURCE}
                    OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    # The cache is fixed now, in case the environment differs at build time.
    cmake_path(SET cache NORMALIZE ${prefix}/../..)
    add_custom_target(starpu_${mode}_library
                      COMMAND ${CMAKE_COMMAND} -E env DAGCAST_CACHE=${cache} ${script} ${mode} ${DAGCAST_STARPU_SOURCE}
                      VERBATIM)
    add_dependencies(starpu_${mode} starpu_${mode}_library)
  endif()
  target_include_directories(starpu_${mode} SYSTEM INTERFACE ${prefix}/include/starpu/1.4)
  target_link_directories(starpu_${mode} INTERFACE ${prefix}/lib)
  target_link_libraries(starpu_${mode} INTERFACE starpu-1.4)
  # The cached folder's name holds a hash of the source and the options.
  cmake_path(GET prefix FILENAME build_name)
  set(DAGCAST_STARPU_BUILDS "${DAGCAST_STARPU_BUILDS} ${build_name}" PARENT_SCOPE)
  file(CREATE_LINK ${prefix} ${PROJECT_BINARY_DIR}/starpu-${mode} SYMBOLIC)
endfunction()

if(NOT DAGCAST_STARPU)
  # Helpers left from an earlier configuration would still be found.
  foreach(helper starpu native meter)
    file(REMOVE ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/dagcast-${helper})
  endforeach()
  return()
endif()

add_starpu(simgrid "${DAGCAST_STARPU_PREFIX}")

# The demo goes without these libraries.
pkg_check_modules(OpenBlas QUIET IMPORTED_TARGET openblas)
pkg_check_modules(Hwloc QUIET IMPORTED_TARGET hwloc>=2)
find_library(DNNL_LIBRARY dnnl)
if(OpenBlas_FOUND AND Hwloc_FOUND AND DNNL_LIBRARY)
  set(DAGCAST_HAS_NATIVE ON)
  add_starpu(native "${DAGCAST_STARPU_NATIVE_PREFIX}")
endif()
