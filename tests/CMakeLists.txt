include(GoogleTest)

# One GoogleTest program from the files that match `pattern`, with its tests under a ctest `label`.
# Any further arguments are properties of those tests.
function(dotbench_add_tests target pattern label)
  file(GLOB sources CONFIGURE_DEPENDS "${pattern}")
  add_executable(${target} ${sources})
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE dotbench_bench dotbench::modules GTest::gmock
    GTest::gtest_main)
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS ${label} ${ARGN})
endfunction()

dotbench_add_tests(dotbench_unit_tests unit/*.cpp unit)
dotbench_optimize_less(dotbench_unit_tests)
dotbench_precompile_headers(dotbench_unit_tests random gmock/gmock.h gtest/gtest.h)
# The program compiles these as one file. This target gives editors and clang-tidy the flags of each.
file(GLOB cli CONFIGURE_DEPENDS ../bench/cli/*.cpp)
add_library(dotbench_cli_flags OBJECT EXCLUDE_FROM_ALL ${cli})
target_link_libraries(dotbench_cli_flags PRIVATE dotbench_main)
# Its test compiles it with Clang. This target gives editors and clang-tidy its flags.
add_library(dotbench_fuzzer_flags OBJECT EXCLUDE_FROM_ALL fuzz/reader_fuzzer.cpp)
target_link_libraries(dotbench_fuzzer_flags PRIVATE dotbench_bench)
if(DOTBENCH_HAS_OPENBLAS)
  add_executable(dotbench_short_dots EXCLUDE_FROM_ALL ../studies/short_dots.cpp)
  target_link_libraries(dotbench_short_dots PRIVATE dotbench_bench_options dotbench::modules)
endif()

if(DOTBENCH_HAS_CUDA)
  dotbench_add_tests(dotbench_gpu_tests gpu/*.cu gpu RESOURCE_LOCK gpu)
  add_library(dotbench_old_card OBJECT gpu/old_card/sum.cu)
  set_target_properties(dotbench_old_card PROPERTIES CUDA_ARCHITECTURES 75-virtual)
  target_link_libraries(dotbench_old_card PRIVATE dotbench::kernels dotbench::options)
  target_link_libraries(dotbench_gpu_tests PRIVATE dotbench_old_card)

  # The program with `tuned` made slower on purpose, to measure how often a comparison notices. The
  # linker takes this tuned_variant(), and so never the library's own.
  add_executable(dotbench_slowed EXCLUDE_FROM_ALL slowed/slowed_tuned.cu)
  target_compile_options(dotbench_slowed PRIVATE --expt-relaxed-constexpr)
  target_link_libraries(dotbench_slowed PRIVATE dotbench_main dotbench_bench dotbench::modules)
  set_target_properties(dotbench_slowed PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
else()
  add_test(NAME GpuTests COMMAND "${CMAKE_COMMAND}" -E echo "built without CUDA")
  set_tests_properties(GpuTests PROPERTIES LABELS gpu SKIP_REGULAR_EXPRESSION "without CUDA")
endif()

add_subdirectory(ranks)

# These reach the kernels only through libdotbench.so, as a C program does.
if(TARGET dotbench::c)
  add_executable(dotbench_c_tests c/interface_test.cpp c/ragged_test.cpp)
  target_link_libraries(dotbench_c_tests PRIVATE dotbench::c dotbench::options GTest::gmock
    GTest::gtest_main)
  dotbench_optimize_less(dotbench_c_tests)
  gtest_discover_tests(dotbench_c_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit)
  if(DOTBENCH_HAS_CUDA)
    # The same tests of graphs hold for the C interface and for cuBLAS.
    add_library(dotbench_graph_tests OBJECT graphs/graph_test.cu)
    target_link_libraries(dotbench_graph_tests PUBLIC CUDA::cudart_static dotbench::options
      GTest::gtest)

    add_executable(dotbench_c_gpu_tests c/gpu_interface_test.cu graphs/c_dots.cpp)
    target_link_libraries(dotbench_c_gpu_tests PRIVATE dotbench::c dotbench_graph_tests GTest::gmock
      GTest::gtest_main)
    gtest_discover_tests(dotbench_c_gpu_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
      PROPERTIES LABELS gpu RESOURCE_LOCK gpu)

    # A program that knows nothing of dotbench. drop_in/test_cublas.py runs it.
    add_executable(dotbench_cublas_calls drop_in/cublas_calls.cu graphs/cublas_dots.cpp)
    target_link_libraries(dotbench_cublas_calls PRIVATE CUDA::cublas dotbench_graph_tests
      GTest::gtest_main)
  endif()
endif()
