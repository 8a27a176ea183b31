dagcast_layer(cli . LINKS dagcast_study dagcast_calibrate dagcast_conformance PRIVATE CLI11::CLI11 EXCLUDE "main\\.cpp$")

add_executable(dagcast main.cpp)
# The loader looks for each symbol in the libraries in this order, and most are those of the first two.
target_link_libraries(dagcast PRIVATE -Wl,--push-state,--no-as-needed -lstdc++ -lsimgrid -Wl,--pop-state
                                      SimGrid::simgrid dagcast_cli)
add_dependencies(dagcast dagcast-worker)
