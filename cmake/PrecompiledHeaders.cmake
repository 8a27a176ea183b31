# dagcast_precompile_headers(NAME HEADER...) parses these headers once. A target that is compiled with the same options
# then starts from the result, through dagcast_use_precompiled_headers.
function(dagcast_precompile_headers name)
  set(source ${PROJECT_BINARY_DIR}/precompiled/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "")
  add_library(${name} OBJECT ${source})
  target_link_libraries(${name} PRIVATE fmt::fmt)
  target_precompile_headers(${name} PRIVATE ${ARGN})
  # No two builds of a precompiled header have the same bytes, so ccache goes by this text in their place. The
  # headers themselves are the system's, and change only with it.
  file(SHA256 ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp list_hash)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.dir/cmake_pch.hxx.gch.sum
       CONTENT "${name} ${list_hash} ${CMAKE_CXX_COMPILER_VERSION} ${fmt_VERSION} ${GTest_VERSION} ${nlohmann_json_VERSION}\n")
endfunction()

function(dagcast_use_precompiled_headers target)
  set(name precompiled ${ARGN})
  list(GET name -1 name)
  target_precompile_headers(${target} REUSE_FROM ${name})
endfunction()

# So that programs and libraries can share one.
set(CMAKE_CXX_COMPILE_OPTIONS_PIE -fPIC)
dagcast_precompile_headers(precompiled ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp)
