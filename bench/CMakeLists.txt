include("${PROJECT_SOURCE_DIR}/cmake/BuildInfo.cmake")

set(main "${CMAKE_CURRENT_SOURCE_DIR}/cli/main.cpp")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources "${main}")
if(DOTBENCH_HAS_CUDA)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS *.cu)
endif()

# Everything but main(), so that the tests can link it.
add_library(dotbench_bench STATIC ${cuda_sources} ${sources})
dotbench_add_build_info(dotbench_bench)
set_target_properties(dotbench_bench PROPERTIES CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
target_include_directories(dotbench_bench PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(dotbench_bench PUBLIC dotbench::kernels dotbench::options
  benchmark::benchmark CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt ${CMAKE_DL_LIBS})

# A loop of a few instructions is slower if it spans two cache lines, so an edit anywhere in the
# file would move its time. The library's sums get no such flag: they are timed as users build them.
set_source_files_properties(variants/textbook/cpu_loops.cpp PROPERTIES COMPILE_OPTIONS -falign-loops=64)

# These read the counts that the preloaded library keeps.
set_source_files_properties(with/command.cpp with/summary.cpp PROPERTIES
  INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/kernels")

if(DOTBENCH_HAS_OPENBLAS)
  target_compile_definitions(dotbench_bench PUBLIC DOTBENCH_HAS_OPENBLAS)
  target_include_directories(dotbench_bench SYSTEM PUBLIC "${DOTBENCH_OPENBLAS_INCLUDE_DIR}")
  target_link_libraries(dotbench_bench PUBLIC "${DOTBENCH_OPENBLAS_LIBRARY}")
endif()

if(DOTBENCH_HAS_LIBZIP)
  set_source_files_properties(inputs/files/npz.cpp PROPERTIES COMPILE_DEFINITIONS DOTBENCH_HAS_LIBZIP)
  target_include_directories(dotbench_bench SYSTEM PRIVATE "${DOTBENCH_LIBZIP_INCLUDE_DIR}")
  target_link_libraries(dotbench_bench PUBLIC "${DOTBENCH_LIBZIP_LIBRARY}")
endif()

# libcuda is not linked: the program must start on a machine without a driver.
if(DOTBENCH_HAS_CUDA)
  # Only for the benchmark: the library's headers must compile without it.
  target_compile_options(dotbench_bench PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")
  target_compile_definitions(dotbench_bench PUBLIC DOTBENCH_HAS_CUDA)
  target_link_libraries(dotbench_bench PUBLIC CUDA::cudart_static CUDA::cublas)
  if(DOTBENCH_HAS_CUSPARSE)
    target_compile_definitions(dotbench_bench PUBLIC DOTBENCH_HAS_CUSPARSE)
    target_link_libraries(dotbench_bench PUBLIC CUDA::cusparse)
  endif()
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_library(dotbench_main OBJECT "${main}")
target_link_libraries(dotbench_main PUBLIC dotbench_bench)
add_executable(dotbench)
target_link_libraries(dotbench PRIVATE dotbench_main)
# `dotbench with` builds its libraries at its first use. From then on they keep up with the program.
if(TARGET dotbench_preload AND EXISTS "${PROJECT_BINARY_DIR}/libdotbench_preload.so")
  add_dependencies(dotbench dotbench_preload)
endif()

# Users' kernels are compiled against include/ beside the program, or ../include once installed.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/kernels/include/dotbench"
  "${PROJECT_BINARY_DIR}/include/dotbench" SYMBOLIC)
