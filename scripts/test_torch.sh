#!/usr/bin/env bash
# Usage: test_torch.sh [arguments for pytest]
#
# Runs the tests that need PyTorch on the CPU, after run_tests.sh has built build/. It is
# for a machine whose Python has no PyTorch, and installs one under build/torch: with micromamba,
# conda-forge's build for the CPU (200 MB), or else PyPI's, which brings CUDA (3 GB).
scripts=$(dirname -- "$(realpath -- "$0")")
source "$scripts/lib/common.sh"
source "$scripts/lib/install.sh"

if [[ ${1-} == -h || ${1-} == --help ]]; then usage && exit; fi
need_python dependencies
folder=$root/build/torch
if [[ ! -e $folder/.installed ]]; then
  say "installing PyTorch into $folder"
  rm -rf "$folder"
  if have micromamba; then
    # The compiled modules suit only this version of Python.
    version=$("$python" -c 'import sys; print("%d.%d" % sys.version_info[:2])')
    run micromamba create --quiet --yes --prefix "$folder" --channel conda-forge \
      "python=$version" 'pytorch>=2.11[build=cpu_generic*]' numpy pytest
  else
    "$python" -m venv "$folder" && run "$folder/bin/python" -m pip install --quiet torch numpy pytest
  fi || fail_in "$folder" "PyTorch could not be installed."
  touch "$folder/.installed"
fi

# Our modules would load the system's C++ runtime, which is too old for conda-forge's PyTorch.
runtime=$folder/lib/libstdc++.so.6
[[ -e $runtime ]] || runtime=""
cd "$root" || exit 2
export DOTBENCH_BINARY=$root/build/dotbench DOTBENCH_PYTHON=$folder/bin/python
LD_PRELOAD=$runtime run "$DOTBENCH_PYTHON" -m pytest -k torch -m "not gpu" \
  tests/python --ignore tests/python/test_judging.py tests/cli/test_row_commands.py "$@" || exit 1
