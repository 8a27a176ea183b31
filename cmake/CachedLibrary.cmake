# dagcast_cached_library(NAME PREFIX_VARIABLE SCRIPT [ARGUMENT]...) makes the interface library NAME wait for a script
# that builds into the cache, and sets the variable to the folder that the script fills.
function(dagcast_cached_library name prefix_variable script)
  set(script ${PROJECT_SOURCE_DIR}/scripts/${script})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script} ${PROJECT_SOURCE_DIR}/scripts/cached-build.sh)
  execute_process(COMMAND ${script} --print-prefix ${ARGN}
                  OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  # The cache and the compiler are fixed now, in case the environment differs at build time.
  cmake_path(SET cache NORMALIZE ${folder}/../..)
  add_custom_target(${name}_library COMMAND ${CMAKE_COMMAND} -E env DAGCAST_CACHE=${cache} "PATH=$ENV{PATH}" ${script} ${ARGN}
                    VERBATIM)
  add_dependencies(${name} ${name}_library)
  set(${prefix_variable} ${folder} PARENT_SCOPE)
endfunction()
