cmake_minimum_required(VERSION 3.25...4.1)

# The one statement of the version: pyproject.toml reads it from this line.
project(dotbench VERSION 1.0.0 LANGUAGES CXX)

set(DOTBENCH_CUDA AUTO CACHE STRING "Build the GPU variants: AUTO (when nvcc is found), ON or OFF")
set_property(CACHE DOTBENCH_CUDA PROPERTY STRINGS AUTO ON OFF)
set(DOTBENCH_CCCL_DIR "" CACHE PATH "CCCL headers to use in place of the CUDA toolkit's")
option(DOTBENCH_WERROR "Treat compiler warnings as errors" OFF)
option(DOTBENCH_PORTABLE_WHEEL "For scripts/build_wheel.sh: a wheel for other machines" OFF)
option(DOTBENCH_BUILD_BENCH "Build the dotbench program" ${PROJECT_IS_TOP_LEVEL})
option(DOTBENCH_BUILD_TESTS "Build the tests (needs DOTBENCH_BUILD_BENCH)" ${PROJECT_IS_TOP_LEVEL})
option(DOTBENCH_BUILD_C "Build libdotbench.so" ${DOTBENCH_BUILD_BENCH})
option(DOTBENCH_BUILD_PYTHON "Build the Python package, if nanobind is found (needs DOTBENCH_BUILD_C)"
  ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

add_subdirectory(kernels)

if(DOTBENCH_BUILD_BENCH OR DOTBENCH_BUILD_C)
  set(CMAKE_CXX_STANDARD 17)
  set(CMAKE_CXX_STANDARD_REQUIRED ON)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)  # The Python package holds the engine too.
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  include(cmake/Parts.cmake)
  include(cmake/Cuda.cmake)
  include(cmake/CompileOptions.cmake)
  add_subdirectory(kernels/modules)
endif()

if(DOTBENCH_BUILD_C)
  add_subdirectory(kernels/c)
  add_subdirectory(kernels/fortran)
  add_subdirectory(kernels/preload)
endif()

if(DOTBENCH_BUILD_BENCH)
  include(cmake/Dependencies.cmake)
  add_subdirectory(bench)

  if(DOTBENCH_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(examples)
  endif()
endif()

if(DOTBENCH_BUILD_C AND DOTBENCH_BUILD_PYTHON)
  add_subdirectory(python)
endif()

if(DOTBENCH_BUILD_BENCH)
  dotbench_add_parts_target()
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Install.cmake)
endif()
