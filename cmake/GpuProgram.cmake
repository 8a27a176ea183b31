# Builds dagcast-measure-gpu where the CUDA toolkit and cuDNN are found. It links none of dagcast's libraries.

set(DAGCAST_CUDA_ARCH all-major CACHE STRING "The value of nvcc's -arch")

if(SKBUILD OR DAGCAST_FUZZ)
  return()
endif()
find_package(CUDAToolkit 12 QUIET)
find_path(CUDNN_INCLUDE_FOLDER cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_library(CUDNN_LIBRARY cudnn HINTS ${CUDAToolkit_LIBRARY_DIR})
if(NOT CUDAToolkit_FOUND OR NOT CUDNN_INCLUDE_FOLDER OR NOT CUDNN_LIBRARY)
  if(CUDAToolkit_FOUND)
    message(WARNING "cuDNN was not found, so dagcast-measure-gpu is not built")
  endif()
  return()
endif()

# One command is simpler than CMake's CUDA language, which would hand nvcc the host compiler's flags.
set(own_kernels ${PROJECT_SOURCE_DIR}/kernels/gpu/own_kernels)
add_custom_command(OUTPUT own_kernels.o DEPENDS ${own_kernels}.cu ${own_kernels}.hpp VERBATIM
                   COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} -std=c++20 -O2 -arch=${DAGCAST_CUDA_ARCH} -Xcompiler -fPIC
                           -I${PROJECT_SOURCE_DIR} -c ${own_kernels}.cu -o own_kernels.o)

file(GLOB gpu_sources CONFIGURE_DEPENDS calibrate/gpu/*.cpp calibrate/portable/*.cpp kernels/gpu/*.cpp)
add_executable(dagcast-measure-gpu ${gpu_sources} own_kernels.o)
target_include_directories(dagcast-measure-gpu PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(dagcast-measure-gpu SYSTEM PRIVATE ${CUDNN_INCLUDE_FOLDER})
# cuDNN 9 keeps the interface that it shares with cuDNN 8, and calls it deprecated.
target_compile_options(dagcast-measure-gpu PRIVATE -Wno-deprecated-declarations)
target_link_libraries(dagcast-measure-gpu PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cusolver ${CUDNN_LIBRARY}
                                                  ${CMAKE_DL_LIBS} -static-libstdc++ -static-libgcc)
