dagcast_layer(cli . LINKS dagcast_study dagcast_calibrate dagcast_conformance PRIVATE CLI11::CLI11 EXCLUDE "main\\.cpp$")

add_executable(dagcast main.cpp)
target_link_libraries(dagcast PRIVATE dagcast_cli)
add_dependencies(dagcast dagcast-worker)
