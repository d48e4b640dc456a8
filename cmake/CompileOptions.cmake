# dotbench::options holds the flags of the project's own programs. The library imposes none of them.
# There is no -march=native and no fast math: results must not depend on the machine that built them.

add_library(dotbench_options INTERFACE)
add_library(dotbench::options ALIAS dotbench_options)

set(cxx_options -Wall -Wextra)
set(cuda_options -Xcompiler=-Wall,-Wextra)
if(DOTBENCH_WERROR)
  list(APPEND cxx_options -Werror)
  list(APPEND cuda_options -Xcompiler=-Werror --Werror=all-warnings)
endif()

target_compile_options(dotbench_options INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:${cxx_options}>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")

if(DOTBENCH_HAS_CUDA AND DOTBENCH_CCCL_DIR)
  # The headers themselves, a conda prefix, or where pip unpacked nvidia-cuda-cccl.
  find_path(cccl_headers cub/cub.cuh PATHS "${DOTBENCH_CCCL_DIR}"
    PATH_SUFFIXES include include/cccl nvidia/cu13/include/cccl NO_DEFAULT_PATH NO_CACHE)
  if(NOT cccl_headers)
    message(FATAL_ERROR "DOTBENCH_CCCL_DIR (${DOTBENCH_CCCL_DIR}) holds no cub/cub.cuh. Name the "
      "folder that holds cub/, cuda/ and thrust/.")
  endif()
  # Not a system folder: those are searched after the toolkit's own copy.
  target_include_directories(dotbench_options INTERFACE
    "$<$<COMPILE_LANGUAGE:CUDA>:${cccl_headers}>")
endif()

# For code that is never timed, and that computes nothing over long inputs.
function(dotbench_optimize_less target)
  target_compile_options(${target} PRIVATE "$<$<AND:$<CONFIG:Release>,$<COMPILE_LANGUAGE:CXX>>:-O1>")
endfunction()

# Precompiles the headers that most C++ files include, and any others that are named.
function(dotbench_precompile_headers target)
  set(headers algorithm cmath filesystem functional map memory optional set string variant vector
    fmt/format.h fmt/ranges.h ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "$<$<COMPILE_LANGUAGE:CXX>:<\\0$<ANGLE-R>>")
  target_precompile_headers(${target} PRIVATE ${headers})
  # Without these two, ccache keeps nothing that uses a precompiled header.
  if(CMAKE_CXX_COMPILER_LAUNCHER MATCHES "(^|/)ccache$")
    set_target_properties(${target} PROPERTIES CXX_COMPILER_LAUNCHER
      "env;CCACHE_SLOPPINESS=pch_defines,time_macros;${CMAKE_CXX_COMPILER_LAUNCHER}")
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-fpch-preprocess>"
      "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  endif()
endfunction()
