# The extension module that hosts policies written in Python. The rest of the package only starts programs.

if(SKBUILD)
  set(need REQUIRED)
else()
  set(need QUIET)
  # The tests' packages are Debian's.
  set(Python_EXECUTABLE /usr/bin/python3 CACHE FILEPATH "The Python to build the module for")
endif()
find_package(Python 3.11 ${need} COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
Python_add_library(dagcast_python MODULE WITH_SOABI ${sources})
target_compile_definitions(dagcast_python PRIVATE Py_LIMITED_API=0x030B0000)
target_include_directories(dagcast_python PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(dagcast_python PRIVATE dagcast_cli)
set(package ${CMAKE_CURRENT_BINARY_DIR}/dagcast)
set_target_properties(dagcast_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                                                CXX_VISIBILITY_PRESET hidden
                                                INSTALL_RPATH $ORIGIN/_install/lib)
if(SKBUILD)
  set_target_properties(dagcast_python PROPERTIES SUFFIX .abi3.so)
  install(TARGETS dagcast_python LIBRARY DESTINATION dagcast COMPONENT dagcast)
  return()
endif()

# With these links, PYTHONPATH=build/python gives the package without installing it.
file(MAKE_DIRECTORY ${package}/_install)
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${package}/_install/bin SYMBOLIC)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/dagcast dagcast/*.py)
foreach(module IN LISTS modules ITEMS _tracing)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/dagcast/${module} ${package}/${module} SYMBOLIC)
endforeach()
