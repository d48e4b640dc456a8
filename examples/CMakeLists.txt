# The tests compile the examples as a user would. These targets give editors and clang-tidy their
# flags, and are not built by default.
file(GLOB kernels CONFIGURE_DEPENDS my_dot.cpp gallery/*.cpp)
add_library(dotbench_example_kernels OBJECT EXCLUDE_FROM_ALL ${kernels})
target_link_libraries(dotbench_example_kernels PRIVATE dotbench::kernels dotbench::options)

if(DOTBENCH_HAS_CUDA)
  add_executable(back_to_back EXCLUDE_FROM_ALL back_to_back.cu)
  target_link_libraries(back_to_back PRIVATE dotbench::kernels dotbench::options)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_executable(mpi_dot EXCLUDE_FROM_ALL mpi_dot.cpp)
  target_link_libraries(mpi_dot PRIVATE dotbench::kernels dotbench::options MPI::MPI_CXX)
endif()
