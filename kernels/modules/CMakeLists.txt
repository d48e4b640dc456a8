# Compiles each family of kernels once for each element type, as a module that the program,
# libdotbench.so and the tests share. A file that includes cpu_modules.hpp or gpu_modules.cuh calls
# the library as any user does, but leaves its kernels to the linker.
#
#   dotbench::modules         all of them
#   dotbench::module_headers  only those two headers
#   dotbench_program_modules  its property OBJECTS holds what the program links: see cmake/Parts.cmake

set(type_names f32 f64 f16 bf16 c64 c128)
set(types float double Half BFloat16 Complex<float> Complex<double>)
set(devices cpu)
set(cpu_header hpp)
set(cpu_source cpp)
if(DOTBENCH_HAS_CUDA)
  list(APPEND devices gpu)
  set(gpu_header cuh)
  set(gpu_source cu)
endif()

add_library(dotbench_module_headers INTERFACE)
add_library(dotbench::module_headers ALIAS dotbench_module_headers)
target_include_directories(dotbench_module_headers INTERFACE "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(dotbench_module_headers INTERFACE dotbench::kernels)

add_library(dotbench_modules STATIC)
add_library(dotbench::modules ALIAS dotbench_modules)
target_link_libraries(dotbench_modules PUBLIC dotbench::module_headers)
add_library(dotbench_program_modules INTERFACE)

function(write_code file device body)
  file(CONFIGURE OUTPUT "${file}" @ONLY CONTENT "// Written from kernels/modules/families.cmake.
${ARGN}#include \"dotbench/${device}.${${device}_header}\"

namespace dotbench {
${body}}
")
endfunction()

function(dotbench_family device name)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "" "OPERATIONS;TYPES;FUNCTIONS")
  if(NOT device IN_LIST devices)
    return()
  endif()
  set(functions "")
  foreach(function IN LISTS given_FUNCTIONS)
    if(function MATCHES "(.*){(.*)}(.*)")
      string(REPLACE "," ";" words "${CMAKE_MATCH_2}")
      foreach(word IN LISTS words)
        list(APPEND functions "${CMAKE_MATCH_1}${word}${CMAKE_MATCH_3}")
      endforeach()
    else()
      list(APPEND functions "${function}")
    endif()
  endforeach()

  foreach(type T IN ZIP_LISTS type_names types)
    if(given_TYPES AND NOT type IN_LIST given_TYPES)
      continue()
    endif()
    set(R "Result<${T}>")
    set(M "detail::RealOf<${T}>")
    string(CONFIGURE "${functions}" typed @ONLY)
    list(JOIN typed ";\ntemplate " body)
    set(module ${device}_${name}_${type})
    write_code(${module}.${${device}_source} ${device} "template ${body};\n")

    set(target dotbench_${module})
    add_library(${target} OBJECT "${CMAKE_CURRENT_BINARY_DIR}/${module}.${${device}_source}")
    target_link_libraries(${target} PRIVATE dotbench::kernels dotbench::options)
    set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden
      CUDA_VISIBILITY_PRESET hidden FUNCTIONS "${typed}" TYPE_NAME ${type}
      OPERATIONS "${given_OPERATIONS}")
    target_sources(dotbench_modules PRIVATE "$<TARGET_OBJECTS:${target}>")
    set_property(DIRECTORY APPEND PROPERTY ${device}_modules ${target})
    set_property(DIRECTORY APPEND PROPERTY ${device}_operations ${given_OPERATIONS})
  endforeach()
endfunction()

include(families.cmake)

# Whether DOTBENCH_PARTS asks for `module`. An operation that no family names may use any of them.
function(is_asked_for result device module)
  get_target_property(type ${module} TYPE_NAME)
  get_target_property(served ${module} OPERATIONS)
  get_directory_property(known ${device}_operations)
  set(${result} OFF PARENT_SCOPE)
  foreach(part IN LISTS DOTBENCH_PARTS)
    if(part MATCHES "^(${device}|with|python)$")
      set(${result} ON PARENT_SCOPE)
    elseif(part MATCHES "^${device}/(.*)/${type}$")
      if(CMAKE_MATCH_1 IN_LIST served OR NOT CMAKE_MATCH_1 IN_LIST known)
        set(${result} ON PARENT_SCOPE)
      endif()
    endif()
  endforeach()
endfunction()

set(linked ${DOTBENCH_PARTS})
set(objects "")
set(stand_ins "")
foreach(device IN LISTS devices)
  set(declarations "")
  set(absent "")
  get_directory_property(modules ${device}_modules)
  foreach(module IN LISTS modules)
    get_target_property(functions ${module} FUNCTIONS)
    list(JOIN functions ";\nextern template " text)
    string(APPEND declarations "extern template ${text};\n")

    is_asked_for(asked ${device} ${module})
    if(asked)
      list(APPEND objects "$<TARGET_OBJECTS:${module}>")
      get_target_property(type ${module} TYPE_NAME)
      get_target_property(served ${module} OPERATIONS)
      list(TRANSFORM served REPLACE ".+" "${device}/\\0/${type}")
      list(APPEND linked ${served})
    else()
      set(body " { throw std::logic_error(\"${module} is not built\"); }\n")
      list(JOIN functions "${body}template <> " text)
      string(APPEND absent "template <> ${text}${body}")
    endif()
  endforeach()
  write_code(${device}_modules.${${device}_header} ${device} "${declarations}" "#pragma once\n")
  if(absent)
    write_code(${device}_absent.${${device}_source} ${device} "${absent}")
    list(APPEND stand_ins "${CMAKE_CURRENT_BINARY_DIR}/${device}_absent.${${device}_source}")
  endif()
endforeach()

# A program that lacks some modules links stand-ins for them, and a list of what it has.
if(stand_ins)
  list(JOIN linked " " linked)
  file(CONFIGURE OUTPUT linked_parts.cpp @ONLY
    CONTENT "extern \"C\" const char dotbench_linked_parts[] = \"${linked}\";\n")
  add_library(dotbench_absent_modules OBJECT ${stand_ins}
    "${CMAKE_CURRENT_BINARY_DIR}/linked_parts.cpp")
  target_link_libraries(dotbench_absent_modules PRIVATE dotbench::kernels dotbench::options)
  list(APPEND objects "$<TARGET_OBJECTS:dotbench_absent_modules>")
endif()
set_target_properties(dotbench_program_modules PROPERTIES OBJECTS "${objects}")
