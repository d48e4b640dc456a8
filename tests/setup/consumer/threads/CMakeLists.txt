cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES ${LANGUAGES})

if(DOTBENCH_SOURCE)
  add_subdirectory("${DOTBENCH_SOURCE}" dotbench)
else()
  find_package(dotbench 1 REQUIRED)
endif()

add_executable(consumer main.cu)
target_link_libraries(consumer PRIVATE dotbench::kernels)
