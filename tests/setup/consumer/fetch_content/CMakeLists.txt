cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(dotbench GIT_REPOSITORY "${DOTBENCH_REPOSITORY}" GIT_TAG "${DOTBENCH_TAG}")
FetchContent_MakeAvailable(dotbench)

add_executable(consumer ../main.cpp)
target_link_libraries(consumer PRIVATE dotbench::kernels)
