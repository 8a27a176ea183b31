# Declares the current folder as the library dagcast_<name>.
#
# Its include path holds a link to this folder alone, so "core/ids.hpp" resolves only for targets that link
# dagcast_core: the compiler enforces which folder may use which.
#
# TYPE is STATIC by default. The layers of type OBJECT together make up the shared library dagcast_sim, which the
# programs and the plug-ins have in common.
function(dagcast_layer name)
  cmake_parse_arguments(LAYER "" "TYPE" "USES;PRIVATE;EXCLUDE" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  foreach(pattern IN LISTS LAYER_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX ${pattern})
  endforeach()
  set(view ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${name} SYMBOLIC)
  if(NOT LAYER_TYPE)
    set(LAYER_TYPE STATIC)
  endif()
  add_library(dagcast_${name} ${LAYER_TYPE} ${sources})
  dagcast_unite_folders(dagcast_${name})
  target_include_directories(dagcast_${name} PUBLIC ${view})
  target_link_libraries(dagcast_${name} PUBLIC ${LAYER_USES} PRIVATE ${LAYER_PRIVATE})
endfunction()
