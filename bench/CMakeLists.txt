add_executable(dagcast-bare-loop bare_loop.cpp)
target_link_libraries(dagcast-bare-loop PRIVATE PkgConfig::SimGrid)
target_include_directories(dagcast-bare-loop PRIVATE ${PROJECT_BINARY_DIR}/include/sim)
