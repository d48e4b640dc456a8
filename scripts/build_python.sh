#!/usr/bin/env bash
# Usage: build_python.sh [--build-dir DIR]
#
# Builds libdotbench.so and the Python package, and writes dotbench-python, in DIR (build/ in the
# checkout). Set PYTHON to build for another interpreter than python3.
scripts=$(dirname -- "$(realpath -- "$0")")
source "$scripts/lib/common.sh"
source "$scripts/lib/install.sh"
source "$scripts/lib/build.sh"

build=$root/build
while (($#)); do
  case ${1%%=*} in
    -h | --help) usage && exit ;;
    --build-dir) read_option "$@" && build=$(realpath -m -- "$value") ;;
    *) fail "$1 is no option of build_python.sh." ;;
  esac
  shift "$words"
done

need_python dependencies python
lock "$build"
build_project "$build" dotbench_python
write_python_command "$build"
