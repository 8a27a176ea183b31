find_package(ZLIB QUIET)
if(DAGCAST_HAS_NATIVE AND ZLIB_FOUND)
  add_executable(train-fashion-mnist train_fashion_mnist.cpp)
  target_link_libraries(train-fashion-mnist PRIVATE dagcast_native ZLIB::ZLIB)
endif()

# So that the compiler's warnings and the linter see them. The tests build them again, from outside the tree.
foreach(name IN ITEMS locality largest_first)
  add_library(example_${name} OBJECT plugin/${name}.cpp)
  target_link_libraries(example_${name} PRIVATE headers_schedulers)
endforeach()
