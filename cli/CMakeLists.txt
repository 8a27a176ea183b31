dagcast_layer(cli . LINKS dagcast_study dagcast_calibrate dagcast_conformance PRIVATE CLI11::CLI11 EXCLUDE "main\\.cpp$")

add_executable(dagcast main.cpp)
# Most symbols that the loader looks up are SimGrid's, so the program starts sooner if that library comes first.
target_link_libraries(dagcast PRIVATE -Wl,--push-state,--no-as-needed ${SimGrid_LINK_LIBRARIES} -Wl,--pop-state
                                      dagcast_cli)
add_dependencies(dagcast dagcast-worker)
