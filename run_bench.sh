#!/usr/bin/env bash
# Usage: run_bench.sh [OPTION].. [flags for `dotbench run`]
#
# Installs what is missing, builds what the run needs, runs a suite and draws its report.
#
#   --out DIR        where results.json, report.html and the plots go (a new folder under reports/)
#   --kernel FILE    check your own kernel and rank it with the others; may repeat
#   --against REV    compare this checkout with that commit, in --rounds (10) alternating rounds;
#                    --threshold, --strict and --ignore go to `dotbench-report compare`
#   --time-budget S  with --against, add rounds for undecided cases until S seconds of timing have
#                    passed in all (180, or 0 if --rounds is given)
#   --setup-only     install and build everything, so that a later run works offline
#   --build-dir DIR  where to build (build/ in the checkout)
#
# Common flags: --suite quick, --device cpu, --size 2^20, --type f32, --variant tuned,cublas.
# After a build, `build/dotbench run --help` lists them all.
#
# Exit status: 0 all is well; 1 a finding; 2 the call cannot be used; 3 too little evidence.
scripts=$(dirname -- "$(realpath -- "$0")")/scripts
source "$scripts/lib/common.sh"
source "$scripts/lib/install.sh"
source "$scripts/lib/build.sh"
source "$scripts/lib/against.sh"

build=$root/build out='' against='' rounds='' time_budget='' setup_only=false
parts=() flags=() compare_flags=()

read_arguments() {
  while (($#)); do
    words=1
    [[ $1 != --strict=* && $1 != --setup-only=* ]] || fail "${1%%=*} takes no value."
    case ${1%%=*} in
      -h | --help) usage && exit ;;
      --setup-only) setup_only=true parts+=(cpu gpu with python) ;;
      --build-dir) read_option "$@" && build=$(realpath -m -- "$value") ;;
      --out) read_option "$@" && out=$(realpath -m -- "$value") ;;
      --against) read_option "$@" && against=$value ;;
      --rounds) read_option "$@" && rounds=$value ;;
      --time-budget) read_option "$@" && time_budget=$value ;;
      --threshold) read_option "$@" && compare_flags+=("--threshold=$value") ;;
      --ignore) read_repeatable_option "$@" && compare_flags+=("--ignore=$value") ;;
      --strict) compare_flags+=(--strict) ;;
      --kernel)
        read_repeatable_option "$@"
        # A comma may make it a list, which the program checks.
        [[ -f $value || $value == *,* ]] || fail "--kernel $value: there is no such file."
        [[ $value != *.py ]] || parts+=(python)
        flags+=(--kernel "$value")
        ;;
      *) flags+=("$1") ;;
    esac
    shift "$words"
  done
}

# What can be refused without the program is refused before the build.
check_arguments() {
  if [[ -z $against ]]; then
    ((${#compare_flags[@]} == 0)) || fail "${compare_flags[0]%%=*} is used only with --against."
    [[ -z $time_budget ]] || fail "--time-budget is used only with --against."
    return
  fi
  [[ ${rounds:-1} =~ ^[1-9][0-9]{0,5}$ ]] || fail "--rounds $rounds is not a count such as 10."
  [[ ${time_budget:-0} =~ ^[0-9]{1,9}(\.[0-9]+)?$ ]] ||
    fail "--time-budget $time_budget is not a number of seconds such as 180."
  local flag number='^[0-9]*\.?[0-9]+%?$'
  for flag in "${compare_flags[@]}"; do
    [[ $flag != --threshold=* || ${flag#*=} =~ $number ]] ||
      fail "--threshold ${flag#*=} is not a percentage such as 3."
  done
  commit=$(resolve_commit "$against")
}

open_out_folder() {
  if [[ -z $out ]]; then
    make_folder "$root/reports"
    local stamp count=1
    stamp=$root/reports/$(date +%Y-%m-%d-%H%M%S)
    out=$stamp
    until mkdir "$out" 2>/dev/null; do
      [[ -e $out ]] || fail "cannot make the folder $out."
      out=$stamp-$((++count))
    done
    new_folders+=("$out")
    return
  fi
  [[ $out != "$build" ]] || fail "--out and --build-dir name the same folder."
  [[ -e $out ]] || new_folders+=("$out")
  lock "$out"
}

# The report is drawn by a program that does not know which files the run read.
keep_inputs() {
  local flag inputs input output
  for flag in "${flags[@]}"; do
    IFS=, read -ra inputs <<<"${flag#--*=}"
    for input in "${inputs[@]}"; do
      for output in "$out"/{results.csv,report.{md,html},comparison.{md,json}}; do
        [[ ! $input -ef $output ]] ||
          fail "writing $output would overwrite the input $input. Name another folder with --out."
      done
    done
  done
}

keep_users_files() {
  [[ -n $(ls -- "$out") ]] || return 0
  need_python dependencies
  run env PYTHONPATH="$root/plots${PYTHONPATH:+:$PYTHONPATH}" "$python" \
    -m dotbench_report._out_folder "$out" ${against:+--against} || exit 2
}

# Tells one version of a file from the next.
version_of() { stat -c '%i %y' "$1" 2>/dev/null || true; }

measure() {
  local results=$out/results.json status=0 before
  before=$(version_of "$results")
  run "$program" run "${flags[@]}" ${rounds:+--rounds "$rounds"} --out "$results" || status=$?
  # A wrong result is what the report is for, so it is drawn after a finding too.
  if ((status <= 1)) && [[ $(version_of "$results") != "$before" ]]; then
    if ! run "$build/dotbench-report" render "$results" --plot summary --out "$out"; then
      say "the report could not be drawn. The results are in $results."
      ((status == 1)) || status=2
    fi
  fi
  exit "$status"
}

compare() {
  local finding='' status=0
  record_rounds "$out" ${rounds:+--rounds "$rounds"} ${time_budget:+--time-budget "$time_budget"} \
    "${compare_flags[@]}" -- "${flags[@]}"
  run "$build/dotbench-report" render "$out/new" --label "this checkout" --plot summary \
    --out "$out" || say "the report of this checkout could not be drawn."
  run "$build/dotbench-report" compare "$out/old" "$out/new" "${compare_flags[@]}" --out "$out" ||
    status=$?
  # A comparison passes over what was already wrong in the old commit. A run does not.
  if [[ -n $finding ]]; then
    say "this checkout has a wrong result or a crash: see $finding"
    status=1
  fi
  exit "$status"
}

read_arguments "$@"
check_arguments
if ! $setup_only; then
  open_out_folder
  keep_inputs
  keep_users_files
fi
prepare_benchmark "$build" "${parts[@]}"
if [[ -n $against ]]; then
  if lacks_kernels "$build"; then build_for_run "${flags[@]}"; fi
  build_commit "$commit"
fi

if $setup_only; then
  say "ready: $build/dotbench and $build/dotbench-report"
elif [[ -n $against ]]; then
  compare
else
  measure
fi
