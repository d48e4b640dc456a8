# shellcheck shell=bash
# Messages, options, locks and child processes, for every script of the project.

set -Eeuo pipefail
trap 'exit 2' ERR # an unforeseen failure must not look like a finding

root=$(realpath -- "$(dirname -- "${BASH_SOURCE[0]}")/../..")
# shellcheck disable=SC2034
readonly root

say() { printf 'dotbench: %s\n' "$*" >&2; }

# Status 2 means that the call cannot be used. Status 1 is kept for findings.
fail() {
  say "$@"
  exit 2
}

have() { command -v "$1" >/dev/null; }

# Prints the comment that opens the running script.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0"; }

# read_option "$@": reads `--name VALUE` or `--name=VALUE` into $value, and sets $words to the number
# of arguments that this took. It refuses a second value that differs.
declare -A first_values
read_option() {
  read_repeatable_option "$@"
  [[ ${first_values[${1%%=*}]:=$value} == "$value" ]] ||
    fail "${1%%=*} takes one value, and was given both ${first_values[${1%%=*}]} and $value."
}

# shellcheck disable=SC2034
read_repeatable_option() {
  if [[ $1 == *=* ]]; then
    value=${1#*=} words=1
  else
    value=${2-} words=2
  fi
  [[ -n $value && $value != --* ]] || fail "${1%%=*} needs a value."
}

# fail_in FOLDER MESSAGE: blames a full disk, if that folder or the temporary one is on one.
fail_in() {
  local folder free
  for folder in "$1" "$(dirname -- "$1")" "${TMPDIR:-/tmp}"; do
    [[ -w $folder ]] || continue
    free=$(df --output=avail -k -- "$folder" 2>/dev/null | tail -n 1) || continue
    ((free >= 4096)) || fail "the disk is full: there is no space left in $folder."
  done
  fail "$2"
}

make_folder() {
  if ! mkdir -p -- "$1" 2>/dev/null || [[ ! -w $1 ]]; then
    fail_in "$1" "cannot write to the folder $1."
  fi
}

# lock FOLDER: makes the folder and waits until no other run holds it. It stays held until
# `unlock FOLDER`, or until this script and its children have ended.
declare -A locks
lock() {
  local descriptor status=0
  make_folder "$1"
  exec {descriptor}>>"$1/.lock" || fail_in "$1" "cannot write to the folder $1."
  flock --nonblock --conflict-exit-code 99 "$descriptor" 2>/dev/null || status=$?
  if ((status == 99)); then
    say "waiting for another run that uses $1"
    run flock "$descriptor" || fail "cannot lock $1."
  elif ((status != 0)); then
    say "cannot lock $1 on this file system: start no other run that uses it"
  fi
  # A holder deletes the file as it leaves, and a lock on a deleted file keeps nobody out.
  if [[ /dev/fd/$descriptor -ef $1/.lock ]]; then
    locks[$1]=$descriptor
  else
    exec {descriptor}>&-
    lock "$1"
  fi
}

unlock() {
  local descriptor=${locks[$1]} folder=$1
  unset 'locks[$folder]'
  [[ -s $1/.lock ]] || rm -f -- "$1/.lock" # ours is empty
  flock --unlock "$descriptor" 2>/dev/null || true
  exec {descriptor}>&-
}

# Folders to delete when the script ends, and folders to delete then only if nothing was put in them.
temporary_folders=()
new_folders=()
clean_up() {
  local folder
  rm -rf -- "${temporary_folders[@]}"
  for folder in "${!locks[@]}"; do unlock "$folder"; done
  rmdir -- "${new_folders[@]}" 2>/dev/null || true
}
trap clean_up EXIT

# run COMMAND..: runs a command that stops when this script is told to, or is killed.
# Bash delays a trap until its foreground command ends, so the command goes in the background.
child=
run() {
  local status=0 guard=()
  if have setpriv && setpriv --pdeathsig TERM true 2>/dev/null; then
    guard=(setpriv --pdeathsig TERM --)
  fi
  (
    trap - INT QUIT # a background command would ignore these
    exec "${guard[@]}" "$@"
  ) <&0 &
  child=$!
  wait "$child" || status=$?
  child=
  return "$status"
}

# Lets the running command save its work, then ends by the same signal, as a caller expects.
stop() {
  trap '' INT TERM HUP
  if [[ -n $child ]]; then
    kill -s "$1" "$child" 2>/dev/null || true
    wait "$child" || true
  fi
  clean_up
  trap - "$1" EXIT
  kill -s "$1" $$
}
trap 'stop INT' INT
trap 'stop TERM' TERM
trap 'stop HUP' HUP
