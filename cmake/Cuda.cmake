# Enables CUDA as DOTBENCH_CUDA asks, and sets DOTBENCH_HAS_CUDA and DOTBENCH_HAS_CUSPARSE.

include("${CMAKE_CURRENT_LIST_DIR}/CudaArchitectures.cmake")

set(DOTBENCH_HAS_CUDA OFF)
if(NOT DOTBENCH_CUDA)
  return()
endif()

if(NOT CMAKE_CUDA_COMPILER)
  find_program(CMAKE_CUDA_COMPILER NAMES $ENV{CUDACXX} nvcc
    HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_HOME ENV CUDA_PATH
    PATHS /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)
endif()
if(NOT CMAKE_CUDA_COMPILER)
  if(DOTBENCH_CUDA STREQUAL "AUTO")
    message(STATUS "No CUDA toolkit (nvcc) was found: building the CPU variants only")
    return()
  endif()
  message(FATAL_ERROR "DOTBENCH_CUDA is ON, but nvcc was not found. Put it on PATH or set CUDACXX.")
endif()

if(NOT CMAKE_CUDA_ARCHITECTURES AND "$ENV{CUDAARCHS}" STREQUAL "")
  dotbench_choose_architectures("${CMAKE_CUDA_COMPILER}" CMAKE_CUDA_ARCHITECTURES)
endif()

set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
find_package(CUDAToolkit 12 REQUIRED)
set(DOTBENCH_HAS_CUDA ON)
message(STATUS "CUDA architectures: ${CMAKE_CUDA_ARCHITECTURES}")

# cusparseSpVV is deprecated, so a later toolkit may lack it.
if(TARGET CUDA::cusparse)
  include(CheckCXXSymbolExists)
  block()
    set(CMAKE_REQUIRED_LIBRARIES CUDA::cusparse)
    check_cxx_symbol_exists(cusparseSpVV cusparse.h DOTBENCH_HAS_CUSPARSE)
  endblock()
endif()
