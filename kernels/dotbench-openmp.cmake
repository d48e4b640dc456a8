# Gives OpenMP to every C++ and CUDA file that uses `target`, if the user's compiler has it. A file
# without it would run the CPU calls on one thread, and give the program a second definition of them.
function(dotbench_add_openmp target)
  if(CMAKE_CXX_COMPILER_LOADED)
    find_package(OpenMP QUIET COMPONENTS CXX)
    if(NOT OpenMP_CXX_FOUND)
      return()
    endif()
    target_link_libraries(${target} INTERFACE OpenMP::OpenMP_CXX)
  elseif(CMAKE_CUDA_COMPILER_LOADED)
    # FindOpenMP knows CUDA only from CMake 3.31.
    include(CheckSourceCompiles)
    set(CMAKE_REQUIRED_QUIET ON)
    set(CMAKE_REQUIRED_LINK_OPTIONS -fopenmp)
    check_source_compiles(CUDA "#include <omp.h>\nint main() { return omp_get_max_threads(); }"
      DOTBENCH_CUDA_HAS_OPENMP)
    if(NOT DOTBENCH_CUDA_HAS_OPENMP)
      return()
    endif()
    target_compile_options(${target} INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-fopenmp>")
    target_link_options(${target} INTERFACE "$<HOST_LINK:-fopenmp>")
  else()
    return()
  endif()
  # Not OpenMP_CXX_FLAGS: nvcc's host compiler may be GCC where the C++ compiler is Clang.
  target_compile_options(${target} INTERFACE
    "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=-fopenmp>"
    "$<$<COMPILE_LANG_AND_ID:CUDA,Clang>:-fopenmp>")
endfunction()
