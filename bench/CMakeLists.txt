include("${PROJECT_SOURCE_DIR}/cmake/BuildInfo.cmake")

# What all of bench/ is compiled and linked with.
add_library(dotbench_bench_options INTERFACE)
target_include_directories(dotbench_bench_options INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(dotbench_bench_options INTERFACE dotbench::module_headers dotbench::options
  benchmark::benchmark CLI11::CLI11 nlohmann_json::nlohmann_json fmt::fmt ${CMAKE_DL_LIBS})

file(GLOB_RECURSE timed RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *.cpp)
list(FILTER timed EXCLUDE REGEX ^cli/)
file(GLOB cli CONFIGURE_DEPENDS cli/*.cpp)
set(untimed ${timed})
string(JOIN | never_timed "^(run|check|explain|reveal|tune|with)/"
  "^support/(.*json|output|parts|paths|subprocess)" "^model/(case|names)" "^devices/gpu_"
  "^inputs/(suites|choose_cases|input_flags)"
  "^judge/(order/tree_file|asked_shapes|battery|probes|special_inputs)"
  "^variants/(built_in|table|user/compiler|user/declarations)" "^engine/(engine|job|protocol|worker)")
list(FILTER timed EXCLUDE REGEX "${never_timed}")
list(FILTER untimed INCLUDE REGEX "${never_timed}")
if(DOTBENCH_HAS_CUDA)
  file(GLOB_RECURSE cuda_sources CONFIGURE_DEPENDS *.cu)
endif()

add_library(dotbench_timed OBJECT ${cuda_sources} ${timed})
add_library(dotbench_untimed OBJECT ${untimed})
add_library(dotbench_main OBJECT ${cli})
# CLI11 takes longer to compile than the code that uses it, so these files are compiled as one.
set_target_properties(dotbench_main PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
foreach(target IN ITEMS dotbench_timed dotbench_untimed dotbench_main)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden
    CUDA_VISIBILITY_PRESET hidden)
  target_link_libraries(${target} PUBLIC dotbench_bench_options)
endforeach()
dotbench_add_build_info(dotbench_untimed)
dotbench_optimize_less(dotbench_untimed)
dotbench_optimize_less(dotbench_main)
dotbench_precompile_headers(dotbench_timed)
dotbench_precompile_headers(dotbench_untimed)

# A loop of a few instructions is slower if it spans two cache lines, so an edit anywhere in the
# file would move its time. The library's sums get no such flag: they are timed as users build them.
set_source_files_properties(variants/textbook/cpu_loops.cpp PROPERTIES COMPILE_OPTIONS -falign-loops=64)

# These read the counts that the preloaded library keeps.
set_source_files_properties(with/command.cpp with/summary.cpp PROPERTIES
  INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}/kernels")

if(DOTBENCH_HAS_OPENBLAS)
  target_compile_definitions(dotbench_bench_options INTERFACE DOTBENCH_HAS_OPENBLAS)
  target_include_directories(dotbench_bench_options SYSTEM INTERFACE
    "${DOTBENCH_OPENBLAS_INCLUDE_DIR}")
  target_link_libraries(dotbench_bench_options INTERFACE "${DOTBENCH_OPENBLAS_LIBRARY}")
endif()

if(DOTBENCH_HAS_LIBZIP)
  set_source_files_properties(inputs/files/npz.cpp PROPERTIES COMPILE_DEFINITIONS DOTBENCH_HAS_LIBZIP)
  target_include_directories(dotbench_timed SYSTEM PRIVATE "${DOTBENCH_LIBZIP_INCLUDE_DIR}")
  target_link_libraries(dotbench_bench_options INTERFACE "${DOTBENCH_LIBZIP_LIBRARY}")
endif()

# The definitions reach only the files that ask, so that a folder can gain CUDA without compiling
# the others again. libcuda is not linked: the program must start on a machine without a driver.
if(DOTBENCH_HAS_CUDA)
  set_source_files_properties(devices/cuda_absent.cpp variants/built_in.cpp PROPERTIES
    COMPILE_DEFINITIONS DOTBENCH_HAS_CUDA)
  # Only for the benchmark: the library's headers must compile without it.
  target_compile_options(dotbench_timed PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")
  target_link_libraries(dotbench_bench_options INTERFACE "$<LINK_ONLY:CUDA::cudart_static>")
  set(nvidia_libraries "$<LINK_ONLY:CUDA::cublas>")
  target_include_directories(dotbench_bench_options SYSTEM INTERFACE
    "$<$<COMPILE_LANGUAGE:CUDA>:${CUDAToolkit_INCLUDE_DIRS}>")
  if(DOTBENCH_HAS_CUSPARSE)
    set_source_files_properties(variants/vendor/cusparse.cu PROPERTIES
      COMPILE_DEFINITIONS DOTBENCH_HAS_CUSPARSE)
    list(APPEND nvidia_libraries "$<LINK_ONLY:CUDA::cusparse>")
  endif()
  if(NOT DOTBENCH_PORTABLE_WHEEL)
    target_link_libraries(dotbench_bench_options INTERFACE ${nvidia_libraries})
  endif()
elseif(DOTBENCH_CUDA_IS_DEFERRED)
  set_source_files_properties(devices/cuda_absent.cpp PROPERTIES
    COMPILE_DEFINITIONS DOTBENCH_CUDA_IS_DEFERRED)
endif()

# Everything but cli/ and the modules, for the tests and for Python.
set(objects $<TARGET_OBJECTS:dotbench_timed> $<TARGET_OBJECTS:dotbench_untimed>)
add_library(dotbench_bench STATIC ${objects})
target_link_libraries(dotbench_bench PUBLIC dotbench_bench_options)

# The linker keeps the first copy of an inline function, so the less optimized code comes last.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
get_target_property(modules dotbench_program_modules OBJECTS)
add_executable(dotbench ${modules} ${objects} $<TARGET_OBJECTS:dotbench_main>)
target_link_libraries(dotbench PRIVATE dotbench_bench_options)
add_dependencies(dotbench dotbench_bench)  # Its date tells support/parts.cpp of changed sources.

if(DOTBENCH_PORTABLE_WHEEL AND DOTBENCH_HAS_CUDA)
  set(wheel "${PROJECT_SOURCE_DIR}/cmake/wheel")
  add_custom_command(OUTPUT nvidia_libraries.cpp DEPENDS dotbench_bench "${wheel}/nvidia_libraries.cpp.in"
    COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARY=$<TARGET_FILE:dotbench_bench>"
      -DOUTPUT=nvidia_libraries.cpp -P "${wheel}/ListNvidiaFunctions.cmake")
  target_sources(dotbench PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/nvidia_libraries.cpp")
endif()

# Users' kernels are compiled against include/ beside the program, or ../include once installed.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/kernels/include/dotbench"
  "${PROJECT_BINARY_DIR}/include/dotbench" SYMBOLIC)
