# The libraries of the benchmark and its tests.

find_package(benchmark 1.7 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(fmt 9 REQUIRED)
if(DOTBENCH_BUILD_TESTS)
  find_package(GTest 1.11 REQUIRED CONFIG)
endif()

# OpenBLAS is an optional peer. Its own cblas.h is the one beside openblas_config.h.
find_library(DOTBENCH_OPENBLAS_LIBRARY openblas)
find_path(DOTBENCH_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas-pthread openblas)
if(DOTBENCH_OPENBLAS_LIBRARY AND DOTBENCH_OPENBLAS_INCLUDE_DIR)
  set(DOTBENCH_HAS_OPENBLAS ON)
else()
  message(STATUS "OpenBLAS was not found: building without the openblas variant")
endif()
