cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES C)

find_package(dotbench 1 REQUIRED)
add_executable(consumer main.c)
target_compile_options(consumer PRIVATE -std=c99 -pedantic -Wall -Wextra -Werror)
target_link_libraries(consumer PRIVATE dotbench::c)
