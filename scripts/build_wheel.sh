#!/usr/bin/env bash
# Usage: build_wheel.sh [FOLDER]
#
# Builds one wheel into FOLDER (dist/ by default) that installs without a compiler or a CUDA
# toolkit, on x86-64 with Python 3.12 or later and a C library as new as this machine's. It needs
# CUDA 13 here, and a Python of 3.12 or later as $PYTHON, but no GPU.
#
# The wheel has code for Ampere, Ada, Hopper and Blackwell. CUDAARCHS chooses others, and CMAKE_ARGS
# adds CMake options.
scripts=$(dirname -- "$(realpath -- "$0")")
source "$scripts/lib/common.sh"

if [[ ${1-} == -h || ${1-} == --help ]]; then usage && exit; fi
out=$(realpath -m -- "${1:-$root/dist}")
base=${PYTHON:-python3}
"$base" -c 'import sys; sys.exit(sys.version_info < (3, 12))' ||
  fail "the stable ABI needs Python 3.12 or later. Set PYTHON to one."
work=$(mktemp -d)
temporary_folders+=("$work")
run "$base" -m venv "$work/tools"
PATH=$work/tools/bin:$PATH
run pip install --quiet auditwheel nanobind patchelf scikit-build-core wheel

# Code for 8.0 also runs on 8.6 and on Ada's 8.9. The PTX is for cards after these.
export CUDAARCHS=${CUDAARCHS:-80-real;90-real;100-real;120}
# Most of the wheel is the GPU's code, which compresses well.
export CUDAFLAGS="--compress-mode=size -Xfatbin=-compress-all ${CUDAFLAGS:-}"
CMAKE_ARGS="-DDOTBENCH_CUDA=ON -DDOTBENCH_PORTABLE_WHEEL=ON ${CMAKE_ARGS:-}" \
  run pip wheel "$root" --no-deps --no-build-isolation --wheel-dir "$work/built" \
  --config-settings=wheel.py-api=cp312 --config-settings="build-dir=$root/build-wheel"

# Only this wheel depends on NVIDIA's. A build from source uses the toolkit's libraries.
run wheel unpack --dest "$work/unpacked" "$work"/built/*.whl
sed -i '/^Requires-Python:/a Requires-Dist: nvidia-cublas>=13,<14\nRequires-Dist: nvidia-cusparse>=12.6,<13' \
  "$work"/unpacked/*/*.dist-info/METADATA
run wheel pack --dest-dir "$work/built" "$work"/unpacked/*

# This copies in the other libraries, such as OpenBLAS, and checks the symbols of the C library.
run auditwheel repair --wheel-dir "$work/repaired" "$work"/built/*.whl
wheel=("$work"/repaired/*.whl)
files=$(python -m zipfile --list "${wheel[0]}")
if grep -E 'lib(cu|nv)[^/]*\.so' <<<"$files"; then fail "auditwheel copied in NVIDIA's libraries."; fi
run auditwheel show "${wheel[0]}"
make_folder "$out"
mv "${wheel[0]}" "$out"
du --human-readable --apparent-size "$out/$(basename -- "${wheel[0]}")"
