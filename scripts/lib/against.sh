# shellcheck shell=bash disable=SC2154 # $root, $program, $python and $build come from the calling script
# run_bench.sh --against: builds another commit, and runs it and this checkout in turns.

# Prints the commit that a revision names.
resolve_commit() {
  have git || debian_install git
  have git || fail "--against needs git."
  [[ -e $root/.git ]] || fail "--against needs a git checkout, and $root is not one."
  git -C "$root" rev-parse --quiet --verify --end-of-options "$1^{commit}" ||
    fail "--against $1 names no commit of this repository. Is it fetched?"
}

# check_out COMMIT FOLDER: the tree has a repository of its own, so the user's gains no entry and
# runs no hook. It is kept, and the next comparison recompiles only what differs.
check_out() (
  # Inside a git hook, these would point the commands below at the user's repository.
  # shellcheck disable=SC2046
  unset $(git rev-parse --local-env-vars)
  git -c init.defaultBranch=main init --quiet "$2" &&
    git -C "$2" -c protocol.version=2 fetch --quiet --no-tags --depth 1 "$root" "$1" &&
    git -C "$2" -c core.hooksPath=/dev/null checkout --quiet --force --detach "$1"
)

# build_for_run FLAG..: no round may have to build, so the program does that now.
build_for_run() {
  run "$program" run "$@" --build-only || exit 2
  lock "$build"
  hold_program "$build"
  unlock "$build"
}

# Builds COMMIT with this build's compilers, flags, libraries and parts, and sets $old_program.
build_commit() {
  local folder=$build/against options=(-DDOTBENCH_BUILD_TESTS=OFF) name value fetched program
  lock "$folder"
  check_out "$1" "$folder/source" || fail "cannot check out $1 into $folder/source."
  for name in DOTBENCH_{CUDA,CCCL_DIR} CMAKE_{BUILD_TYPE,PREFIX_PATH,CUDA_ARCHITECTURES} \
    CMAKE_{CXX,CUDA}_{COMPILER,COMPILER_LAUNCHER,FLAGS}; do
    value=$(cached "$build" "$name")
    if [[ -n $value ]]; then options+=("-D$name=$value"); else options+=("-U$name"); fi
  done
  options+=("-DDOTBENCH_PARTS=$(paste -sd ';' "$build/parts")")
  # An older commit knows no parts.
  if [[ $(cached "$build" DOTBENCH_CUDA) == AUTO ]] && ! grep -q gpu "$build/parts"; then
    options+=(-DDOTBENCH_CUDA=OFF)
  fi
  for fetched in "$build"/_deps/*-src; do
    name=$(basename "$fetched" -src)
    if [[ -d $fetched ]]; then options+=("-DFETCHCONTENT_SOURCE_DIR_${name^^}=$fetched"); fi
  done
  # CMake forgets the other options when a compiler changes under it.
  for name in CMAKE_{CXX,CUDA}_COMPILER; do
    [[ $(cached "$build" "$name") == "$(cached "$folder/build" "$name")" ]] || rm -rf "$folder/build"
  done
  make_folder "$folder/build"
  configure "$folder/source" "$folder/build" "${options[@]}"
  compile "$folder/build" dotbench
  hold_program "$folder/build"
  old_program=$program
}

# record_rounds OUT OPTION.. -- FLAG..: fills OUT/old and OUT/new, which replace those of an earlier
# comparison only when complete. Sets $finding to the log of a round in which the new build failed.
record_rounds() {
  local out=$1 partial side log
  partial=$(mktemp -d "$out/partial-XXXXXX") || fail "cannot write to the folder $out."
  mkdir "$partial"/{old,new}
  new_folders=("$partial"/{old,new} "$partial" "${new_folders[@]}")
  run env PYTHONPATH="$root/plots${PYTHONPATH:+:$PYTHONPATH}" "$python" -m dotbench_report._against \
    --old "$old_program" --new "$program" --out "$partial" "${@:2}" >"$partial/finding" ||
    fail "nothing was compared. The rounds so far are in $partial."
  log=$(<"$partial/finding")
  rm "$partial/finding"
  # shellcheck disable=SC2034
  finding=${log:+$out/new/$log}
  for side in old new; do
    make_folder "$out/$side"
    rm -f "$out/$side"/round-*.{json,log}
    mv "$partial/$side"/* "$out/$side/"
  done
}
