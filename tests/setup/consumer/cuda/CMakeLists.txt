cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CUDA)

find_package(dotbench 1 REQUIRED)

add_executable(consumer main.cu)
target_link_libraries(consumer PRIVATE dotbench::kernels)
