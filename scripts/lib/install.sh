# shellcheck shell=bash disable=SC2154 # $root comes from common.sh
# Installs what is missing. With everything in place, nothing here touches the network.

readonly venv=$root/.venv

# Installs Debian packages when root. A failure is not final: the caller has another source, or
# says what is lacking.
debian_install() {
  if (($# == 0 || $(id -u) != 0)) || ! have apt-get; then return 0; fi
  say "installing Debian packages: $*"
  local apt=(apt-get -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=1)
  "${apt[@]}" update >/dev/null || true
  DEBIAN_FRONTEND=noninteractive "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null ||
    say "apt-get could not install them; going on without"
}

python_meets() { "$1" "$root/scripts/requirements.py" "${@:2}" >/dev/null 2>&1; }

has_python() { python_meets "${PYTHON:-python3}" "$@" || python_meets "$venv/bin/python" "$@"; }

# need_python GROUP..: sets $python to an interpreter that has those groups of pyproject.toml: the
# user's own ($PYTHON, or python3) if it does, or else that of .venv, which is made or completed.
need_python() {
  local base=${PYTHON:-python3} requirements
  have "$base" || debian_install python3 python3-venv
  "$base" -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
    fail "Python 3.10 or later is needed, and $base is older or missing. Set PYTHON to one."
  python=$("$base" -c 'import sys; print(sys.executable)')
  if python_meets "$python" "$@"; then return; fi

  # pip may be half-way through another run's installation, or have been interrupted in one.
  python=$venv/bin/python
  if [[ ! -e $venv/.installing ]] && python_meets "$python" "$@"; then return; fi
  lock "$venv"
  touch "$venv/.installing"
  if ! "$python" -m pip --version >/dev/null 2>&1; then
    "$base" -c 'import ensurepip' 2>/dev/null || debian_install python3-venv
    rm -f "$venv"/bin/python* # links to an interpreter that may be gone
    run "$base" -m venv "$venv" >&2 ||
      fail "cannot make a virtual environment in $venv. On Debian, install python3-venv."
  fi
  mapfile -t requirements < <("$python" "$root/scripts/requirements.py" "$@")
  say "installing Python packages into $venv: ${requirements[*]}"
  run "$python" -m pip install --quiet --disable-pip-version-check "${requirements[@]}" >&2 ||
    fail_in "$venv" \
      "pip could not install them. To work offline, run once with --setup-only while online."
  rm "$venv/.installing"
  unlock "$venv"
}

python_has_headers() {
  [[ -e $("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]]
}

need_python_headers() {
  python_has_headers || debian_install python3-dev
  python_has_headers || say "$python has no Python.h, so the package dotbench cannot be built."
}

cmake_is_recent() {
  local version
  version=$(cmake --version 2>/dev/null) && [[ $version =~ ([0-9]+)\.([0-9]+) ]] &&
    ((BASH_REMATCH[1] * 1000 + BASH_REMATCH[2] >= 3025))
}

can_build() { cmake_is_recent && { have ninja || have make; }; }

need_build_tools() {
  local missing=() python
  # CXX may carry flags.
  local compiler=${CXX:-c++}
  compiler=${compiler%% *}
  if ! can_build && [[ -x $venv/bin/cmake ]]; then PATH=$venv/bin:$PATH; fi
  have "$compiler" || missing+=(g++)
  have cmake || missing+=(cmake)
  have ninja || have make || missing+=(ninja-build)
  debian_install "${missing[@]}"
  have "$compiler" || fail "no C++ compiler ($compiler) was found. Install g++, or set CXX."
  if ! can_build; then
    need_python cmake
    PATH=$("$python" -c 'import sysconfig; print(sysconfig.get_path("scripts"))'):$PATH
    can_build || fail "CMake 3.25 or later, and Ninja or make, are needed."
  fi
}

has_header() {
  local prefixes search
  IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  search=("${prefixes[@]/#/-I}")
  # shellcheck disable=SC2086 # CXX may carry flags
  printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
    ${CXX:-c++} "${search[@]/%//include}" -x c++ -E - >/dev/null 2>&1
}

# need_libraries HEADER=PACKAGE..: CMake fetches a pinned release of any that this leaves missing.
need_libraries() {
  local library missing=()
  for library; do
    has_header "${library%=*}" || missing+=("${library#*=}")
  done
  debian_install "${missing[@]}"
}
