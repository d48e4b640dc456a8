# The libraries of the benchmark and its tests: the installed ones, or else pinned releases.

include(FetchContent)

# Finds `package` at version `oldest` or later, or fetches it from GitHub. Any further arguments
# name options of the fetched project to turn off.
function(dotbench_require package oldest archive sha256)
  find_package(${package} ${oldest} CONFIG QUIET GLOBAL)
  if(${package}_FOUND)
    return()
  endif()
  string(TOLOWER ${package} name)
  if(NOT EXISTS "${FETCHCONTENT_BASE_DIR}/${name}-src/CMakeLists.txt")
    message(NOTICE "dotbench: ${package} ${oldest} or later is not installed: using ${archive}")
  endif()
  foreach(option IN LISTS ARGN)
    set(${option} OFF CACHE BOOL "" FORCE)
  endforeach()
  set(BUILD_SHARED_LIBS OFF)
  FetchContent_Declare(${name} URL "https://github.com/${archive}" URL_HASH SHA256=${sha256}
    INACTIVITY_TIMEOUT 60 SYSTEM)
  FetchContent_MakeAvailable(${name})
endfunction()

dotbench_require(benchmark 1.7 google/benchmark/archive/refs/tags/v1.9.1.tar.gz
  32131c08ee31eeff2c8968d7e874f3cb648034377dfc32a4c377fa8796d84981
  BENCHMARK_ENABLE_TESTING BENCHMARK_ENABLE_INSTALL BENCHMARK_ENABLE_WERROR)
dotbench_require(CLI11 2.1 CLIUtils/CLI11/archive/refs/tags/v2.4.2.tar.gz
  f2d893a65c3b1324c50d4e682c0cdc021dd0477ae2c048544f39eed6654b699a
  CLI11_INSTALL)
dotbench_require(nlohmann_json 3.11 nlohmann/json/releases/download/v3.11.3/json.tar.xz
  d6c65aca6b1ed68e7a182f4757257b107ae403032760ed6ef121c9d55e81757d
  JSON_Install)
dotbench_require(fmt 9 fmtlib/fmt/archive/refs/tags/10.2.1.tar.gz
  1250e4cc58bf06ee631567523f48848dc4596133e163f02615c97f78bab6c811
  FMT_INSTALL)
if(DOTBENCH_BUILD_TESTS)
  dotbench_require(GTest 1.11 google/googletest/archive/refs/tags/v1.14.0.tar.gz
    8ad598c73ad796e0d8280b082cebd82a630d73e73cd3c70057938a6501bba5d7
    INSTALL_GTEST)
endif()

# libzip is optional, and reads .npz. Debian's CMake package for it fails without its programs.
find_library(DOTBENCH_LIBZIP_LIBRARY zip)
find_path(DOTBENCH_LIBZIP_INCLUDE_DIR zipconf.h)
if(DOTBENCH_LIBZIP_LIBRARY AND DOTBENCH_LIBZIP_INCLUDE_DIR)
  set(DOTBENCH_HAS_LIBZIP ON)
else()
  message(STATUS "libzip was not found: building without .npz files")
endif()

# OpenBLAS is an optional peer. Its own cblas.h is the one beside openblas_config.h.
find_library(DOTBENCH_OPENBLAS_LIBRARY openblas)
find_path(DOTBENCH_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas-pthread openblas)
if(DOTBENCH_OPENBLAS_LIBRARY AND DOTBENCH_OPENBLAS_INCLUDE_DIR)
  set(DOTBENCH_HAS_OPENBLAS ON)
else()
  message(STATUS "OpenBLAS was not found: building without the openblas variant")
endif()
