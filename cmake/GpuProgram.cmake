# Builds dagcast-measure-gpu where the CUDA toolkit is found. It links none of dagcast's libraries.

set(DAGCAST_CUDA_ARCH all-major CACHE STRING "The value of nvcc's -arch")

if(SKBUILD OR DAGCAST_FUZZ)
  return()
endif()
find_package(CUDAToolkit 12 QUIET)
if(NOT CUDAToolkit_FOUND)
  return()
endif()

# One command is simpler than CMake's CUDA language, which would hand nvcc the host compiler's flags.
set(support ${PROJECT_SOURCE_DIR}/kernels/gpu/support)
add_custom_command(OUTPUT support.o DEPENDS ${support}.cu ${support}.hpp VERBATIM
                   COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O2 -arch=${DAGCAST_CUDA_ARCH} -Xcompiler -fPIC
                           -I${PROJECT_SOURCE_DIR} -c ${support}.cu -o support.o)

file(GLOB gpu_sources CONFIGURE_DEPENDS calibrate/gpu/*.cpp calibrate/portable/*.cpp kernels/gpu/*.cpp)
add_executable(dagcast-measure-gpu ${gpu_sources} support.o)
target_include_directories(dagcast-measure-gpu PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(dagcast-measure-gpu PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusolver
                                                  ${CMAKE_DL_LIBS} -static-libstdc++ -static-libgcc)
