# The Python package: the sources in dotbench/, and the modules that bind libdotbench.so and the
# benchmark's engine.

# The module imports arrays itself, so it needs neither NumPy's headers nor any framework's.
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(Python_FOUND)
  execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  unset(nanobind_DIR CACHE)  # It may be another interpreter's.
  find_package(nanobind CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
  message(STATUS "Python's headers or nanobind were not found: building without the Python package")
  return()
endif()

if(SKBUILD_SABI_COMPONENT)
  set(abi STABLE_ABI)
endif()

set(package "${CMAKE_CURRENT_BINARY_DIR}/dotbench")
nanobind_add_module(dotbench_python ${abi} NB_SUPPRESS_WARNINGS NOMINSIZE
  native/array.cpp native/call.cpp native/module.cpp native/numpy_arrays.cpp
  native/operands.cpp native/ragged.cpp native/shortcut.cpp native/torch_tensors.cpp)
target_include_directories(dotbench_python PRIVATE ../kernels)
target_link_libraries(dotbench_python PRIVATE dotbench::c dotbench::options)
set_target_properties(dotbench_python PROPERTIES OUTPUT_NAME _native
  LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN")

if(TARGET dotbench_bench)
  nanobind_add_module(dotbench_python_engine ${abi} NB_SUPPRESS_WARNINGS NOMINSIZE engine/module.cpp)
  target_link_libraries(dotbench_python_engine PRIVATE dotbench_bench)
  # It uses no built-in variant, and their cuBLAS must not take the place of a framework's own.
  target_link_options(dotbench_python_engine PRIVATE LINKER:--as-needed LINKER:--exclude-libs,ALL)
  set_target_properties(dotbench_python_engine PROPERTIES OUTPUT_NAME _engine
    LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(dotbench_python dotbench_python_engine dotbench)
  if(SKBUILD)
    install(TARGETS dotbench_python_engine LIBRARY DESTINATION dotbench)
  endif()
endif()

# Links, so that this build folder holds the whole package and an edit needs no build.
file(MAKE_DIRECTORY "${package}/torch")
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/dotbench"
  dotbench/*.py dotbench/*.pyi)
foreach(source IN LISTS sources)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/dotbench/${source}" "${package}/${source}" SYMBOLIC)
endforeach()

if(DOTBENCH_PORTABLE_WHEEL)
  set_target_properties(dotbench_python PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
  install(TARGETS dotbench_python LIBRARY DESTINATION dotbench)
elseif(SKBUILD)
  install(TARGETS dotbench_python dotbench_c LIBRARY DESTINATION dotbench)
endif()
