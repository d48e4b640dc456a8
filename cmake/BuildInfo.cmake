# Adds the definitions of bench/support/build_info.hpp to `target`. A new commit recompiles only them.
function(dotbench_add_build_info target)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  string(STRIP "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}} ${OpenMP_CXX_FLAGS}" flags)
  if(DOTBENCH_HAS_CUDA)
    set(cuda_compiler "${CMAKE_CUDA_COMPILER_ID} ${CMAKE_CUDA_COMPILER_VERSION}")
    set(cuda_compiler_path "${CMAKE_CUDA_COMPILER}")
    set(cuda_architectures "${CMAKE_CUDA_ARCHITECTURES}")
  endif()

  set(generated "${CMAKE_CURRENT_BINARY_DIR}/generated")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/build_info.cpp.in"
    "${generated}/build_info.cpp" @ONLY)
  add_custom_target(dotbench_commit
    COMMAND "${CMAKE_COMMAND}" "-DSOURCE_DIR=${PROJECT_SOURCE_DIR}"
      "-DOUTPUT=${generated}/commit.inc" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WriteCommit.cmake"
    BYPRODUCTS "${generated}/commit.inc"
    COMMENT "Reading the commit"
    VERBATIM)
  target_sources(${target} PRIVATE "${generated}/build_info.cpp" "${generated}/commit.inc")
endfunction()
