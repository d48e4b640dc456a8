#!/usr/bin/env bash
# Usage: publish.sh [--from DIR] [--name NAME] [--build-dir DIR] [flags for `dotbench run`]
#
# Regenerates reports/h100/: runs every suite but quick, full, gate and corners, the Python peers
# and a profiled run. It keeps their results as RUN.json.gz, their summary as summary/report.md,
# and each plot that README.md or docs/ links to as RUN/PLOT.png. The earlier run is replaced only
# when all of that has succeeded.
#
#   --from DIR       run nothing: take RUN.json or RUN.json.gz from DIR, which may be reports/h100;
#                    peers and profile may be missing
#   --name NAME      the folder under reports/ (h100); the device's name must contain it
#   --build-dir DIR  where to build (build/ in the checkout)
scripts=$(dirname -- "$(realpath -- "$0")")
source "$scripts/lib/common.sh"
source "$scripts/lib/install.sh"
source "$scripts/lib/build.sh"

readonly suites=(default classic accuracy ops reductions matrix ragged statistics in_use)
build=$root/build from='' name=h100 flags=()
while (($#)); do
  words=1
  case ${1%%=*} in
    -h | --help) usage && exit ;;
    --build-dir) read_option "$@" && build=$(realpath -m -- "$value") ;;
    --from) read_option "$@" && from=$(realpath -m -- "$value") ;;
    --name) read_option "$@" && name=$value ;;
    *) flags+=("$1") ;;
  esac
  shift "$words"
done
[[ $name =~ ^[a-z][a-z0-9-]*$ ]] || fail "--name $name is not a plain lower-case name such as h200."

# unless_given FLAG VALUE: prints both, unless the caller chose a value, since a flag takes only one.
unless_given() { [[ " ${flags[*]}" == *" $1"[\ =]* ]] || printf '%s\n' "$@"; }

# record RUN FLAG..
record() {
  local status=0
  run "$program" run "${@:2}" "${flags[@]}" --out "$from/$1.json" || status=$?
  if ((status != 0)); then
    say "the run $1 ended with status $status, so reports/$name is unchanged."
    exit "$status"
  fi
}

if [[ -n $from ]]; then
  ((${#flags[@]} == 0)) || fail "${flags[0]} has no effect with --from."
  need_python dependencies
else
  prepare_benchmark "$build" python
  from=$(mktemp -d "$build/recorded-XXXXXX") || fail "cannot write to the folder $build."
  new_folders+=("$from")
  say "recording into $from"
  for suite in "${suites[@]}"; do record "$suite" --suite "$suite"; done
  mapfile -t rounds < <(unless_given --rounds 2)
  mapfile -t device < <(unless_given --device gpu)
  record peers --kernel "$root/examples/peers.py" --op dot,sum,nrm2 --size 2^12,2^16,2^20,2^24 \
    "${rounds[@]}" --variant read,cublas,cub,tuned,exact,cpu_read,openblas,cpu_tuned,cpu_exact
  record profile --profile "${device[@]}" --type f32 --size 2^18,2^24
fi

lock "$root/reports"
PYTHONPATH=$root/plots run "$python" "$scripts/publish_results.py" "$from" "$name" "${suites[@]}"
