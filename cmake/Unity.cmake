# Compiles each folder of a target as one unit, since most of a file's time goes to its headers. Names that are local to
# a file must therefore differ within a folder. Each file stays alone in the folders where a registry's entries live.
option(DAGCAST_UNITY "Compile each folder as one unit" ON)

function(dagcast_unite_folders target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    if(NOT folder MATCHES "^(importers|workloads/generators|schedulers/scheduling|schedulers/eviction)$")
      string(REPLACE / _ group ${folder})
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${DAGCAST_UNITY} UNITY_BUILD_MODE GROUP)
endfunction()
