#!/usr/bin/env bash
# Usage: sanitize.sh [--tool NAME[,NAME]] [--build-dir DIR] [--gtest_filter=PATTERN]
#
# Runs the GPU tests under compute-sanitizer: memcheck, racecheck, initcheck and synccheck, or the
# tools that --tool names. The timer's tests are left out, because the tools distort times. Other
# flags go to GoogleTest: --gtest_filter='-*LongRun*' leaves out the tests with the most inputs.
#
# Exit status: 0 all clean; 1 a tool or a test found a fault; 2 nothing could be checked.
scripts=$(dirname -- "$(realpath -- "$0")")
source "$scripts/lib/common.sh"
source "$scripts/lib/install.sh"
source "$scripts/lib/build.sh"

readonly all_tools=(memcheck racecheck initcheck synccheck)
build=$root/build tools=("${all_tools[@]}") filter='*' test_flags=()
while (($#)); do
  words=1
  case ${1%%=*} in
    -h | --help) usage && exit ;;
    --build-dir) read_option "$@" && build=$(realpath -m -- "$value") ;;
    --tool) read_option "$@" && IFS=, read -ra tools <<<"$value" ;;
    --gtest_filter) read_option "$@" && filter=$value ;;
    *) test_flags+=("$1") ;;
  esac
  shift "$words"
done
for tool in "${tools[@]}"; do
  [[ " ${all_tools[*]} " == *" $tool "* ]] || fail "--tool $tool is none of: ${all_tools[*]}."
done
# In a filter, the patterns after the first dash are those to leave out.
if [[ $filter == *-* ]]; then filter+=':CudaTimer.*'; else filter+='-CudaTimer.*'; fi

PATH=$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
have compute-sanitizer || fail "compute-sanitizer was not found. It comes with the CUDA toolkit."
lock "$build"
build_project "$build" dotbench_gpu_tests cpu gpu

faulty=()
for tool in "${tools[@]}"; do
  say "running the GPU tests under $tool"
  report=$build/sanitize-$tool.xml
  rm -f "$report"
  tool_flags=(--tool "$tool" --error-exitcode 1)
  # racecheck reports hazards within cuSPARSE, and so many that they would crowd out ours.
  [[ $tool != racecheck ]] || tool_flags+=(--kernel-name-exclude kernel_substring=cusparse)
  if ! run compute-sanitizer "${tool_flags[@]}" "$build/tests/dotbench_gpu_tests" --gtest_brief=1 \
    "--gtest_filter=$filter" "${test_flags[@]}" "--gtest_output=xml:$report"; then
    faulty+=("$tool")
  fi
  # GoogleTest succeeds when it skips every test, and when its filter matches none.
  if [[ -e $report ]] && ! grep -q 'result="completed"' "$report"; then
    fail "no test ran: there is no usable GPU, or the filter matches nothing."
  fi
done

if ((${#faulty[@]})); then
  say "failed under: ${faulty[*]}"
  exit 1
fi
say "clean under: ${tools[*]}"
