# dagcast_layer(NAME FOLDER ...) declares a folder as the library dagcast_<NAME>.
#
# A layer's include path has links to its own headers and to those of the layers that it USES, and no others. So
# "core/io/files.hpp" resolves only for the layers that may use it, and the compiler enforces the arrows.
#
#   FLAT       leaves out the subfolders, which are layers of their own
#   HEADERS    names the only files of a layer that has no sources
#   LINKS      makes it a static library with these public dependencies. Without, it is a set of objects for another
#   PRIVATE    names the libraries that only its sources see
#   EXCLUDE    leaves out the sources that match these patterns
function(dagcast_layer name folder)
  cmake_parse_arguments(LAYER "FLAT" "" "USES;HEADERS;LINKS;PRIVATE;EXCLUDE" ${ARGN})
  cmake_path(ABSOLUTE_PATH folder NORMALIZE)
  string(REGEX REPLACE "/$" "" folder ${folder})
  cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE shown)
  set(view ${PROJECT_BINARY_DIR}/layers/${name})
  set(search GLOB_RECURSE)
  if(LAYER_FLAT)
    set(search GLOB)
    file(GLOB LAYER_HEADERS CONFIGURE_DEPENDS RELATIVE ${folder} ${folder}/*.hpp)
  endif()
  file(REMOVE_RECURSE ${view})
  if(LAYER_HEADERS)
    file(MAKE_DIRECTORY ${view}/${shown})
    foreach(header IN LISTS LAYER_HEADERS)
      file(CREATE_LINK ${folder}/${header} ${view}/${shown}/${header} SYMBOLIC)
    endforeach()
  else()
    cmake_path(GET shown PARENT_PATH above)
    file(MAKE_DIRECTORY ${view}/${above})
    file(CREATE_LINK ${folder} ${view}/${shown} SYMBOLIC)
  endif()
  list(TRANSFORM LAYER_USES PREPEND headers_)
  add_library(headers_${name} INTERFACE)
  target_include_directories(headers_${name} INTERFACE ${view})
  target_link_libraries(headers_${name} INTERFACE fmt::fmt ${LAYER_USES})
  if(LAYER_HEADERS AND NOT LAYER_FLAT)
    return()
  endif()

  file(${search} sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  foreach(pattern IN LISTS LAYER_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${pattern})
  endforeach()
  if(LAYER_LINKS)
    add_library(dagcast_${name} STATIC ${sources})
  else()
    add_library(dagcast_${name} OBJECT ${sources})
  endif()
  target_link_libraries(dagcast_${name} PUBLIC headers_${name} ${LAYER_LINKS} PRIVATE ${LAYER_PRIVATE})
  dagcast_use_precompiled_headers(dagcast_${name})
endfunction()
