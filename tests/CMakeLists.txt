find_package(GTest REQUIRED)
# The oracle for the work bound. It is under the GPL, so nothing that is shipped may link it.
find_library(GLPK_LIBRARY glpk REQUIRED)
include(GoogleTest)

dagcast_precompile_headers(precompiled_for_tests ${PROJECT_SOURCE_DIR}/cmake/precompiled.hpp <gtest/gtest.h> <nlohmann/json.hpp>)
target_link_libraries(precompiled_for_tests PRIVATE GTest::gtest nlohmann_json::nlohmann_json)
target_compile_options(precompiled_for_tests PRIVATE -O0)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(dagcast_test_support STATIC ${support_sources})
target_include_directories(dagcast_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
# The tests' own code need not be fast, and compiles in half the time.
target_compile_options(dagcast_test_support PUBLIC -O0)
target_compile_definitions(dagcast_test_support PUBLIC DAGCAST_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}"
                                                       DAGCAST_PROGRAM="$<TARGET_FILE:dagcast>")
target_link_libraries(dagcast_test_support PUBLIC dagcast_study dagcast_calibrate dagcast_conformance GTest::gtest_main SimGrid::simgrid
                                                  nlohmann_json::nlohmann_json ${GLPK_LIBRARY})
foreach(program IN ITEMS dagcast dagcast-starpu dagcast-native dagcast-meter)
  if(TARGET ${program})
    list(APPEND programs ${program})
  endif()
endforeach()
set(discovery NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)

add_library(fake_nvml MODULE mocks/fake_nvml.cpp)
# Python loads it too, and has no sanitizer's runtime.
target_compile_options(fake_nvml PRIVATE -fno-sanitize=all)
target_link_options(fake_nvml PRIVATE -fno-sanitize=all)
add_library(faulty_policies MODULE mocks/faulty_policies.cpp)
target_link_libraries(faulty_policies PRIVATE dagcast_sim)

add_library(fuzz_target OBJECT fuzz/parsers.cpp)
target_link_libraries(fuzz_target PUBLIC dagcast_study dagcast_calibrate)
if(DAGCAST_FUZZ)
  add_executable(dagcast-fuzz)
  target_link_libraries(dagcast-fuzz PRIVATE fuzz_target -fsanitize=fuzzer)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/native/")
add_executable(dagcast_tests ${sources})
dagcast_use_precompiled_headers(dagcast_tests precompiled_for_tests)
target_link_libraries(dagcast_tests PRIVATE dagcast_test_support)
target_compile_definitions(dagcast_tests PRIVATE DAGCAST_FAKE_NVML="$<TARGET_FILE:fake_nvml>")
add_dependencies(dagcast_tests ${programs} fake_nvml)
gtest_discover_tests(dagcast_tests ${discovery})

# Real runs bind their workers to cores, so two at once would wait for each other's time slices.
if(DAGCAST_HAS_NATIVE)
  file(GLOB native_sources CONFIGURE_DEPENDS native/*_test.cpp)
  add_executable(dagcast_native_tests ${native_sources})
  dagcast_use_precompiled_headers(dagcast_native_tests precompiled_for_tests)
  target_link_libraries(dagcast_native_tests PRIVATE dagcast_test_support dagcast_native)
  add_dependencies(dagcast_native_tests ${programs})
  gtest_discover_tests(dagcast_native_tests ${discovery} RUN_SERIAL ON)
endif()
if(TARGET train-fashion-mnist)
  foreach(network IN ITEMS mlp dahl-cnn)
    add_test(NAME FashionMnist.${network} COMMAND train-fashion-mnist ${network})
    set_tests_properties(FashionMnist.${network} PROPERTIES RUN_SERIAL ON TIMEOUT 600)
  endforeach()
endif()

# Tests of the whole program beside other programs: a browser, Slurm, pj_dump. Debian's Python has their packages, but
# for PyTorch, whose Python scripts/test names in DAGCAST_PYTHON.
# A COST makes long tests start first, so that no core idles at the end.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS *_test.py)
foreach(script IN LISTS scripts)
  get_filename_component(name ${script} NAME_WE)
  set(python /usr/bin/python3)
  if(script MATCHES "/tests/pytorch/")
    set(python sh -c [[exec "${DAGCAST_PYTHON:-python3}" "$@"]] python)
  endif()
  add_test(NAME Program.${name} COMMAND ${python} -B -m pytest -q -p no:cacheprovider
                                        --confcutdir ${CMAKE_CURRENT_SOURCE_DIR} ${script})
  set_tests_properties(Program.${name} PROPERTIES TIMEOUT 900 COST 10
                       ENVIRONMENT "DAGCAST_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endforeach()

set_tests_properties(Program.slurm_test PROPERTIES LABELS heavy)

# A small part of the grid that holds the default engine to StarPU.
if(TARGET dagcast-starpu)
  add_test(NAME Agreement.SmallGrid COMMAND ${PROJECT_SOURCE_DIR}/bench/agreement.py --platforms mirage
                                            --workloads cholesky gpt2 --schedulers eager dmda dmdas --runs 6)
  set_tests_properties(Agreement.SmallGrid PROPERTIES ENVIRONMENT DAGCAST_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
                                                      TIMEOUT 900 COST 60)
endif()

add_test(NAME Accuracy.PublishedRuns COMMAND ${PROJECT_SOURCE_DIR}/bench/measured.py)
set_tests_properties(Accuracy.PublishedRuns PROPERTIES ENVIRONMENT DAGCAST_BIN=${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
