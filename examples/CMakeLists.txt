# The tests compile the examples as a user would. These targets give editors and clang-tidy their
# flags, and are not built by default.
file(GLOB kernels CONFIGURE_DEPENDS my_dot.cpp gallery/*.cpp gallery/honest/*.cpp)
add_library(dotbench_example_kernels OBJECT EXCLUDE_FROM_ALL ${kernels})
target_link_libraries(dotbench_example_kernels PRIVATE dotbench::kernels dotbench::options)

if(DOTBENCH_HAS_CUDA)
  add_executable(min_max min_max.cu)
  target_link_libraries(min_max PRIVATE dotbench::kernels dotbench::options)
  add_executable(back_to_back EXCLUDE_FROM_ALL back_to_back.cu)
  target_link_libraries(back_to_back PRIVATE dotbench::kernels dotbench::options)
endif()

if(NOT TARGET dotbench_mpi)
  return()
endif()

add_executable(mpi_dot EXCLUDE_FROM_ALL mpi_dot.cpp)
target_link_libraries(mpi_dot PRIVATE dotbench_mpi)

add_library(cg_solver STATIC cg/assembly.cpp cg/cpu.cpp cg/matrix_market.cpp cg/solver.cpp
  ../bench/inputs/files/matrix_market.cpp)
target_include_directories(cg_solver PRIVATE ../bench)
target_link_libraries(cg_solver PUBLIC dotbench_mpi)
add_executable(cg cg/main.cpp)
target_link_libraries(cg PRIVATE cg_solver)

if(DOTBENCH_HAS_CUDA)
  target_sources(cg_solver PRIVATE cg/gpu.cu)
  target_link_libraries(cg_solver PUBLIC CUDA::cublas)
  add_executable(time_cg EXCLUDE_FROM_ALL cg/time_cg.cu)
  target_link_libraries(time_cg PRIVATE cg_solver)
  add_executable(time_ranks EXCLUDE_FROM_ALL time_ranks.cu)
  target_link_libraries(time_ranks PRIVATE dotbench_mpi CUDA::cublas)
else()
  target_sources(cg_solver PRIVATE cg/gpu_absent.cpp)
endif()
