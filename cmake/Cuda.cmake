# Enables CUDA as DOTBENCH_CUDA asks, and sets DOTBENCH_HAS_CUDA and DOTBENCH_HAS_CUSPARSE.

include("${CMAKE_CURRENT_LIST_DIR}/CudaArchitectures.cmake")

set(DOTBENCH_HAS_CUDA OFF)
if(NOT DOTBENCH_CUDA)
  return()
endif()
if(DOTBENCH_CUDA STREQUAL "AUTO" AND NOT DOTBENCH_PARTS MATCHES "gpu")
  set(DOTBENCH_CUDA_IS_DEFERRED ON)
  return()
endif()

set(nvcc_name nvcc)
if(NOT "$ENV{CUDACXX}" STREQUAL "")
  set(nvcc_name "$ENV{CUDACXX}")
endif()
find_program(CMAKE_CUDA_COMPILER "${nvcc_name}" HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT
  PATHS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda /opt/cuda PATH_SUFFIXES bin)

execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
string(REGEX MATCH "release ([0-9]+)" release "${banner}")
if(NOT release OR CMAKE_MATCH_1 LESS 12)
  set(problem "no CUDA toolkit was found (put nvcc on PATH, or set CUDACXX)")
  if(release)
    set(problem "${CMAKE_CUDA_COMPILER} is from CUDA ${CMAKE_MATCH_1}, and 12 or later is needed")
  endif()
  unset(CMAKE_CUDA_COMPILER CACHE)  # so that a toolkit installed later is found
  if(NOT DOTBENCH_CUDA STREQUAL "AUTO")
    message(FATAL_ERROR "DOTBENCH_CUDA is ON, but ${problem}.")
  endif()
  message(NOTICE "dotbench: building the CPU variants only: ${problem}.")
  return()
endif()

# The choice is not cached: a build folder follows CUDAARCHS, and the GPUs of the machine it is on.
if(NOT CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES "$ENV{CUDAARCHS}")
endif()
unset(ENV{CUDAARCHS})
if(NOT CMAKE_CUDA_ARCHITECTURES)
  dotbench_choose_architectures("${CMAKE_CUDA_COMPILER}" CMAKE_CUDA_ARCHITECTURES)
endif()

set(CMAKE_CUDA_STANDARD 17)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)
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
