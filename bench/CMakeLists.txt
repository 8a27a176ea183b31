add_executable(dagcast-bare-loop bare_loop.cpp)
target_link_libraries(dagcast-bare-loop PRIVATE SimGrid::simgrid)
