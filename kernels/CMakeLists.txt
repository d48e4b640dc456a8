# cmake/dotbench-config.cmake.in describes the same target for an installed copy.
add_library(dotbench_kernels INTERFACE)
add_library(dotbench::kernels ALIAS dotbench_kernels)
target_include_directories(dotbench_kernels INTERFACE include)
target_compile_features(dotbench_kernels INTERFACE cxx_std_17)

include("${CMAKE_CURRENT_LIST_DIR}/dotbench-openmp.cmake")
dotbench_add_openmp(dotbench_kernels)
