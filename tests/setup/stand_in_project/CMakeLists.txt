# Has the real project's name and targets, but "builds" its program by copying a script.
cmake_minimum_required(VERSION 3.25)
project(dotbench LANGUAGES NONE)

add_custom_target(dotbench ALL
  COMMAND bash -c "eval \"$STAND_IN_BUILD_STEP\""
  COMMAND cp --remove-destination "${PROJECT_SOURCE_DIR}/program.py" dotbench
  VERBATIM)
add_custom_target(dotbench_gpu_tests)
add_custom_target(dotbench_parts)
add_dependencies(dotbench_parts dotbench)
if("python" IN_LIST DOTBENCH_PARTS)
  add_custom_target(dotbench_python COMMAND bash -c "mkdir -p python && echo >>python/dotbench.py"
    VERBATIM)
  add_dependencies(dotbench_parts dotbench_python)
endif()

enable_testing()
add_test(NAME stand_in COMMAND bash -c "exit \${STAND_IN_CTEST_STATUS:-0}")
