# libdotbench.so: the kernels, compiled once, behind <dotbench/dotbench.h>.

# A file for each element type, so that they compile side by side.
set(names f32 f64 f16 bf16 c64 c128)
set(types float double Half BFloat16 Complex<float> Complex<double>)
set(steps "")
foreach(name type IN ZIP_LISTS names types)
  file(CONFIGURE OUTPUT cpu_${name}.cpp CONTENT [[
#include "cpu_step.hpp"
namespace dotbench::c {
template void run_on_cpu<@type@>(const Step&, int);
}
]])
  list(APPEND steps "${CMAKE_CURRENT_BINARY_DIR}/cpu_${name}.cpp")
  if(DOTBENCH_HAS_CUDA)
    file(CONFIGURE OUTPUT gpu_${name}.cu CONTENT [[
#include "gpu_step.cuh"
namespace dotbench::c {
template void run_on_gpu<@type@>(const Step&, gpu::Scratch&, cudaStream_t);
}
]])
    list(APPEND steps "${CMAKE_CURRENT_BINARY_DIR}/gpu_${name}.cu")
  endif()
endforeach()

add_library(dotbench_c SHARED ${steps} arguments.cpp blas.cpp dimensions.cpp interface.cpp
  moderate_range.cpp run_step.cpp)
add_library(dotbench::c ALIAS dotbench_c)
if(DOTBENCH_HAS_CUDA)
  target_sources(dotbench_c PRIVATE as_cublas.cu cublas_result.cu gpu.cu graph_scratch.cu
    stream_scratch.cu)
else()
  target_sources(dotbench_c PRIVATE gpu_absent.cpp)
endif()

find_package(Threads REQUIRED)
target_include_directories(dotbench_c PRIVATE . INTERFACE ../include)
target_link_libraries(dotbench_c PRIVATE dotbench::kernels dotbench::options Threads::Threads)

# The program may have a CUDA runtime and a copy of the headers of its own, so nothing but the C
# names is exported. CUDA calls back when a graph is destroyed, so the library is never unloaded.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(dotbench_c PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete)
set_target_properties(dotbench_c PROPERTIES OUTPUT_NAME dotbench LINK_DEPENDS "${exports}"
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
