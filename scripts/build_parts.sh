#!/usr/bin/env bash
# Usage: build_parts.sh BUILD_DIR PART..
#
# Adds parts to a folder that run_bench.sh made, and brings those that it has up to date. The
# program and dotbench-python call it when they first need a part. cmake/Parts.cmake names them.
scripts=$(dirname -- "$(realpath -- "$0")")
source "$scripts/lib/common.sh"
source "$scripts/lib/install.sh"
source "$scripts/lib/build.sh"

if [[ ${1:--h} == -h || $1 == --help ]]; then usage && exit; fi
build=$(realpath -m -- "$1")
shift
for part; do
  [[ $part =~ ^(with|python|[cg]pu(/[a-z0-9_]+/[a-z0-9]+)?)$ ]] || fail "there is no part $part."
done

lock "$build"
say "compiling what this needs, once: $*"
if [[ " $* " == *" python "* ]]; then
  need_python dependencies python
  build_project "$build" dotbench_parts "$@"
  write_python_command "$build"
else
  build_project "$build" dotbench_parts "$@"
fi
