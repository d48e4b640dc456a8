#!/usr/bin/env bash
# Usage: lint.sh [BUILD_DIR]
#
# Runs clang-format, shellcheck, ruff, mypy, check_layers.py and clang-tidy on all code. clang-tidy
# reads the plain C++ of a folder that run_tests.sh has built (build/ by default).
scripts=$(dirname -- "$(realpath -- "$0")")
source "$scripts/lib/common.sh"
source "$scripts/lib/install.sh"

if [[ ${1-} == -h || ${1-} == --help ]]; then usage && exit; fi
build=$(realpath -m -- "${1:-$root/build}")
[[ -e $build/compile_commands.json ]] || fail "$build is not built: run run_tests.sh --setup-only."
need_python dependencies lint
cd "$root" || exit 2

files() { git ls-files -z --cached --others --exclude-standard -- "$@"; }

failed=()
check() {
  say "$1"
  run "${@:2}" || failed+=("$1")
}

mapfile -d '' cpp_files < <(files '*.cpp' '*.hpp' '*.h' '*.cu' '*.cuh')
mapfile -d '' shell_files < <(files '*.sh' .ci/run)
((${#cpp_files[@]})) || fail "git lists no source files in $root."

check clang-format clang-format --dry-run --Werror "${cpp_files[@]}"
check shellcheck shellcheck "${shell_files[@]}"
check "ruff check" "$python" -m ruff check
check "ruff format" "$python" -m ruff format --check
check mypy "$python" -m mypy
check layers "$python" scripts/check_layers.py

# Clang cannot read another compiler's precompiled headers, and does not know all its warnings.
commands=$(mktemp -d)
temporary_folders+=("$commands")
sed -E 's/ -Winvalid-pch| -fpch-preprocess| -Xclang -include-pch -Xclang [^ ]+//g
  s/ (-Xclang )?-include (-Xclang )?(\\"[^"]*cmake_pch\.hxx\\"|[^ ]*cmake_pch\.hxx)//g' \
  "$build/compile_commands.json" >"$commands/compile_commands.json"
tidy=(clang-tidy --quiet -p "$commands" --extra-arg=-Wno-unknown-warning-option)
check clang-tidy xargs -0 -n 1 -P "$(nproc)" -a <(files '*.cpp') "${tidy[@]}"

if ((${#failed[@]})); then
  say "failed: ${failed[*]}"
  exit 1
fi
