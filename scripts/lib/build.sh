# shellcheck shell=bash disable=SC2154 # $root and $python come from common.sh and install.sh
# Configures and builds, one run at a time in each build folder.

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc)}

# cached BUILD NAME: the value of a variable in that build folder's CMake cache, if it has one.
cached() { sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt" 2>/dev/null || true; }

# Makes every new build folder compile through ccache, if that is installed. Paths within the
# checkout count as relative, so that a checkout in another folder finds the same entries.
use_compiler_cache() {
  have ccache || return 0
  export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache}
  export CMAKE_CUDA_COMPILER_LAUNCHER=${CMAKE_CUDA_COMPILER_LAUNCHER-ccache}
  export CCACHE_BASEDIR=${CCACHE_BASEDIR-$root}
}

refuse_other_project() {
  if [[ -n $(cached "$1" CMAKE_HOME_DIRECTORY) && $(cached "$1" CMAKE_PROJECT_NAME) != dotbench ]]; then
    fail "$1 is the build folder of another project. Name another with --build-dir."
  fi
}

# configure SOURCE BUILD [OPTION]..: runs every time, because the toolkit or the GPUs may have
# changed. $CMAKE_ARGS adds the user's options.
configure() {
  local source=$1 build=$2 options=("${@:3}") user_options home
  home=$(cached "$build" CMAKE_HOME_DIRECTORY)
  if [[ -n $home ]] &&
    ! [[ $home -ef $source && $(cached "$build" CMAKE_CACHEFILE_DIR) -ef $build ]]; then
    say "$build was made in another place: configuring it afresh"
    options+=(--fresh)
    home=
  fi
  # The folder may have been configured where ccache was installed.
  if [[ $(cached "$build" CMAKE_CXX_COMPILER_LAUNCHER) == ccache ]] && ! have ccache; then
    options+=(-UCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER)
  fi
  if [[ -z $home && -z ${CMAKE_GENERATOR:-} ]] && have ninja; then options+=(-G Ninja); fi
  # xargs splits words as a shell does, without running anything.
  mapfile -d '' user_options < <(xargs -r printf '%s\0' <<<"${CMAKE_ARGS:-}")
  run cmake -S "$source" -B "$build" --no-warn-unused-cli "${options[@]}" "${user_options[@]}" \
    >"$build/configure.log" ||
    fail_in "$build" "CMake could not configure $build: see above, and configure.log."
}

# compile BUILD TARGET..: calls Ninja or make itself, so that a signal reaches the compilers.
compile() {
  say "building in $1"
  run "$(cached "$1" CMAKE_MAKE_PROGRAM)" -C "$1" -j "$jobs" "${@:2}" >&2 ||
    fail_in "$1" "the build in $1 failed: see above."
}

has_gpu() { [[ -e /dev/nvmap ]] || nvidia-smi --list-gpus &>/dev/null || [[ -e /dev/nvidia0 ]]; }

# add_parts BUILD PART..: a folder keeps up to date all the parts that it was ever asked for, which
# cmake/Parts.cmake names. One that CMake alone configured has all the kernels.
add_parts() {
  local build=$1 parts=("${@:2}")
  if [[ -e $build/parts ]]; then
    mapfile -t -O "${#parts[@]}" parts <"$build/parts"
  elif [[ -e $build/cmake_install.cmake ]]; then
    parts+=(cpu gpu)
    [[ ! -e $build/libdotbench_preload.so ]] || parts+=(with)
    ! compgen -G "$build/python/dotbench/_native*.so" >/dev/null || parts+=(python)
  fi
  printf '%s\n' "${parts[@]}" | sort -u >"$build/parts"
}

# build_project BUILD TARGET [PART]..: sets up and builds this checkout. The caller holds the
# folder's lock, and has set $python if it names the part `python`. Every target but
# `dotbench_parts` turns the tests on.
build_project() {
  local build=$1 target=$2 options=()
  need_build_tools
  # A folder that was configured has its libraries, so an offline run does not ask for them again.
  if [[ ! -e $build/cmake_install.cmake ]]; then
    need_libraries benchmark/benchmark.h=libbenchmark-dev CLI/CLI.hpp=libcli11-dev \
      nlohmann/json.hpp=nlohmann-json3-dev fmt/core.h=libfmt-dev openblas_config.h=libopenblas-dev \
      zipconf.h=libzip-dev
    options=(-DDOTBENCH_BUILD_TESTS=OFF)
  fi
  if [[ $target != dotbench_parts ]]; then
    [[ -e $build/tests/CTestTestfile.cmake ]] ||
      need_libraries gtest/gtest.h=libgtest-dev gmock/gmock.h=libgmock-dev
    options=(-DDOTBENCH_BUILD_TESTS=ON)
  fi
  if [[ " ${*:3} " == *" python "* ]]; then
    need_python_headers
    options+=("-DPython_EXECUTABLE=$python")
  fi
  refuse_other_project "$build"
  add_parts "$build" "${@:3}"
  configure "$root" "$build" "${options[@]}" "-DDOTBENCH_PARTS=$(paste -sd ';' "$build/parts")"
  compile "$build" "$target"
}

lacks_kernels() { grep -qs dotbench_absent_modules "$1/compile_commands.json"; }

# write_command FILE FORMAT [ARGUMENT]..: a script of one line, as printf makes it.
write_command() {
  # shellcheck disable=SC2059 # the format is the caller's
  printf "#!/usr/bin/env bash\n$2\n" "${@:3}" >"$1.new"
  chmod +x "$1.new"
  mv "$1.new" "$1"
}

# Writes BUILD/dotbench-report, which runs this checkout's Python package with $python.
write_report_command() {
  # shellcheck disable=SC2016 # the written script expands these
  write_command "$1/dotbench-report" 'PYTHONPATH=%q${PYTHONPATH:+:$PYTHONPATH} exec %q -m %s "$@"' \
    "$root/plots" "$python" dotbench_report
}

# Writes BUILD/dotbench-python, which runs $python with the package that was built for it.
write_python_command() {
  # shellcheck disable=SC2016 # the written script expands these
  write_command "$1/dotbench-python" 'PYTHONPATH=%q${PYTHONPATH:+:$PYTHONPATH} exec %q "$@"' \
    "$1/python:$root/plots" "$python"
}

# Writes BUILD/dotbench-build, which builds a part at its first use, for the same cards and Python.
write_build_command() {
  write_command "$1/dotbench-build" 'CUDAARCHS=%q PYTHON=%q exec %q %q "$@" </dev/null' \
    "${CUDAARCHS-}" "${PYTHON-}" "$root/scripts/build_parts.sh" "$1"
}

offer_python_command() {
  if grep -qsF -- "$(printf %q "$1/python:$root/plots")" "$1/dotbench-python"; then return; fi
  write_command "$1/dotbench-python" '%q python && exec %q "$@"' "$1/dotbench-build" \
    "$1/dotbench-python"
}

# Sets $program to a link to BUILD/dotbench as it is now, so that a rebuild by another run cannot
# change the code between two rounds. From there too, the program finds ../include.
hold_program() {
  local folder
  folder=$(mktemp -d "$1/.run-XXXXXX") || fail "cannot write to the folder $1."
  temporary_folders+=("$folder")
  program=$folder/dotbench
  ln "$1/dotbench" "$program" 2>/dev/null || cp "$1/dotbench" "$program" ||
    fail "cannot copy the program into $folder."
}

# prepare_benchmark BUILD [PART]..: builds those parts and the dots of the usual suites. Leaves the
# program in $program, and the commands in BUILD ready.
prepare_benchmark() {
  local build=$1 parts=("${@:2}" cpu/dot/{f32,f64}) groups=(dependencies)
  if has_gpu; then parts+=(gpu/dot/{f32,f64}); fi
  if [[ " ${parts[*]} " == *" python "* ]]; then groups+=(python); fi
  need_python "${groups[@]}"
  lock "$build"
  build_project "$build" dotbench_parts "${parts[@]}"
  write_report_command "$build"
  write_build_command "$build"
  if ((${#groups[@]} > 1)); then write_python_command "$build"; fi
  offer_python_command "$build"
  hold_program "$build"
  unlock "$build"
}
