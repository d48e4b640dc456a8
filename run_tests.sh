#!/usr/bin/env bash
# Usage: run_tests.sh [--all] [--setup-only] [--build-dir DIR] [arguments for pytest]
#
# Installs what is missing, builds, and runs ctest and pytest. Tests that need a GPU or an optional
# tool are counted as skipped where there is none. It uses ccache and pytest-xdist if they are
# installed; `-n 0` runs one Python test at a time.
#
#   --all            also run the slow tests, and compile the CUDA code even without a GPU
#   --setup-only     install and build everything, so that a later run works offline
#   --build-dir DIR  where to build (build/ in the checkout)
#
# Exit status: 0 all passed; 1 a test failed; 2 the set-up or the build failed.
scripts=$(dirname -- "$(realpath -- "$0")")/scripts
source "$scripts/lib/common.sh"
source "$scripts/lib/install.sh"
source "$scripts/lib/build.sh"

build=$root/build all=false setup_only=false pytest_arguments=()
while (($#)); do
  words=1
  case ${1%%=*} in
    -h | --help) usage && exit ;;
    --all) all=true ;;
    --setup-only) setup_only=true ;;
    --build-dir) read_option "$@" && build=$(realpath -m -- "$value") ;;
    *) pytest_arguments+=("$1") ;;
  esac
  shift "$words"
done

groups=(dependencies test)
# Where packages have to be installed anyway, pytest-xdist comes with them.
has_python "${groups[@]}" || groups+=(parallel)
need_python "${groups[@]}"
parts=(cpu with python)
if $all || $setup_only || has_gpu; then parts+=(gpu); fi
use_compiler_cache
lock "$build"
build_project "$build" all "${parts[@]}"
write_report_command "$build"
write_python_command "$build"
unlock "$build"
if $setup_only; then exit; fi

$all || pytest_arguments=(-m "not slow" "${pytest_arguments[@]}")
if python_meets "$python" parallel; then
  pytest_arguments=(-n "$jobs" --dist loadgroup "${pytest_arguments[@]}")
fi

cd "$root" || exit 2
status=0
run ctest --test-dir "$build" --parallel "$jobs" --output-on-failure --no-tests=error --progress ||
  status=1
DOTBENCH_BINARY=$build/dotbench run "$python" -m pytest "${pytest_arguments[@]}" || status=1
$all || say "the slow tests were left out. --all runs them too."
if ((status != 0)); then say "some tests failed: see above."; fi
exit "$status"
