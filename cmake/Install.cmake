# Installs the headers, the package files, the libraries and the program. A wheel gets the same layout
# under the Python environment's prefix, so the program finds ../include and ../lib in both.

include(CMakePackageConfigHelpers)

set(program_dir bin)
set(include_dir include)
set(library_dir lib)
set(package_dir share/cmake/dotbench)
set(data_root .)
if(DOTBENCH_PORTABLE_WHEEL)
  # Only inside the package can auditwheel lead them to the libraries that it copies in.
  set(program_dir dotbench/bin)
  set(data_root dotbench)
  set_target_properties(dotbench PROPERTIES OUTPUT_NAME dotbench-program)
  install(PROGRAMS "${CMAKE_CURRENT_LIST_DIR}/wheel/dotbench" DESTINATION "${SKBUILD_SCRIPTS_DIR}")
elseif(SKBUILD)
  set(program_dir "${SKBUILD_SCRIPTS_DIR}")
  set(data_root "${SKBUILD_DATA_DIR}")
endif()

if(TARGET dotbench_absent_modules)
  install(CODE [[message(FATAL_ERROR "This folder has only the kernels that its runs needed. "
    "Build the rest with `./run_bench.sh --setup-only`, and install again.")]])
endif()

configure_package_config_file("${CMAKE_CURRENT_LIST_DIR}/dotbench-config.cmake.in"
  dotbench-config.cmake INSTALL_DESTINATION ${package_dir} PATH_VARS include_dir library_dir)
write_basic_package_version_file(dotbench-config-version.cmake
  COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)

install(DIRECTORY kernels/include/ DESTINATION "${data_root}/${include_dir}")
install(FILES kernels/dotbench-openmp.cmake "${PROJECT_BINARY_DIR}/dotbench-config.cmake"
  "${PROJECT_BINARY_DIR}/dotbench-config-version.cmake" DESTINATION "${data_root}/${package_dir}")

if(TARGET dotbench_c)
  # Optional, because run_bench.sh builds the program alone.
  install(TARGETS dotbench_c dotbench_preload LIBRARY DESTINATION "${data_root}/${library_dir}"
    OPTIONAL)
  configure_file("${CMAKE_CURRENT_LIST_DIR}/dotbench.pc.in" dotbench.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/dotbench.pc" DESTINATION "${data_root}/${library_dir}/pkgconfig")
  install(FILES kernels/fortran/dotbench.f90 DESTINATION "${data_root}/${include_dir}/dotbench")
  install(FILES kernels/fortran/dotbench-fortran.cmake DESTINATION "${data_root}/${package_dir}")
endif()

if(TARGET dotbench)
  # The CUDA libraries are often outside the loader's path.
  set_target_properties(dotbench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS dotbench DESTINATION "${program_dir}")
endif()
