# libdotbench.so: the modules, behind <dotbench/dotbench.h>.

set(types float double Half BFloat16 Complex<float> Complex<double>)
function(write_steps file modules header function)
  foreach(T IN LISTS types)
    string(CONFIGURE "template void ${function};\n" line @ONLY)
    string(APPEND lines "${line}")
  endforeach()
  file(CONFIGURE OUTPUT ${file} @ONLY CONTENT
    "#include \"${modules}\"\n#include \"${header}\"\nnamespace dotbench::c {\n${lines}}\n")
  set(steps ${steps} "${CMAKE_CURRENT_BINARY_DIR}/${file}" PARENT_SCOPE)
endfunction()

set(steps "")
write_steps(cpu_steps.cpp cpu_modules.hpp cpu_step.hpp "run_on_cpu<@T@>(const Step&, int)")
if(DOTBENCH_HAS_CUDA)
  write_steps(gpu_steps.cu gpu_modules.cuh gpu_step.cuh
    "run_on_gpu<@T@>(const Step&, gpu::Scratch&, cudaStream_t)")
endif()

add_library(dotbench_c SHARED ${steps} arguments.cpp blas.cpp dimensions.cpp interface.cpp
  moderate_range.cpp ragged.cpp run_step.cpp)
add_library(dotbench::c ALIAS dotbench_c)
if(DOTBENCH_HAS_CUDA)
  target_sources(dotbench_c PRIVATE as_cublas.cu cublas_result.cu gpu.cu graph_scratch.cu
    narrow.cu ragged_gpu.cu stream_scratch.cu)
else()
  target_sources(dotbench_c PRIVATE gpu_absent.cpp)
endif()

find_package(Threads REQUIRED)
target_include_directories(dotbench_c PRIVATE . INTERFACE ../include)
target_link_libraries(dotbench_c PRIVATE dotbench::modules dotbench::options Threads::Threads)

# The program may have a CUDA runtime and a copy of the headers of its own, so nothing but the C
# names is exported. CUDA calls back when a graph is destroyed, so the library is never unloaded.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(dotbench_c PRIVATE "LINKER:--version-script=${exports}" LINKER:-z,nodelete)
set_target_properties(dotbench_c PROPERTIES OUTPUT_NAME dotbench LINK_DEPENDS "${exports}"
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
