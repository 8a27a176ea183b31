# A project of its own: copy this folder anywhere.
cmake_minimum_required(VERSION 3.25)
project(my_policies LANGUAGES CXX)

find_package(dagcast REQUIRED)
dagcast_add_plugin(locality locality.cpp)
dagcast_add_plugin(largest_first largest_first.cpp)
