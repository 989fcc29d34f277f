#!/usr/bin/env bash
# The tests that need a GPU. Runs from an unpacked archive, or from a checkout with a build/.
#
#   tests/gpu/run.sh [--keep FOLDER] [--device DEVICE] [first | SECTION...]      default: every section
#
# `first` runs the most important sections, and ends within nine minutes.
# --keep writes the results and logs into FOLDER as they come. --device is cuda:0 by default.
# Exits with 0 if nothing failed, 1 if something did, 2 for wrong input, and 77 without that device.
set -uo pipefail

readonly section_seconds=450
# The sections of `first`, and the second by which each must have ended. So a section inherits the
# time that the ones before it leave.
readonly first=(basics:70 verdicts:170 twins:260 small:370 shared:440 pytorch:520)
started=$(date +%s)
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# The archive has a bwrap in tests/gpu/bin, for hosts without one.
export PATH=$here/../../bin:$here/../../build/bin:$PATH:${CUDA_HOME:-/usr/local/cuda}/bin:$here/bin
export GPUBENCH_SERVER=local GPU_TEST_DIR=$here GPU_TEST_DEVICE=cuda:0 LC_NUMERIC=C

refuse() {
  echo "run.sh: $1" >&2
  exit 2
}

keep=
while [[ ${1:-} == --keep || ${1:-} == --device ]]; do
  [[ -n ${2:-} ]] || refuse "$1 needs a value. Give one."
  if [[ $1 == --keep ]]; then keep=$2; else GPU_TEST_DEVICE=$2; fi
  shift 2
done
known=()
for file in "$here"/sections/*.sh; do known+=("$(basename "$file" .sh)"); done
(($# > 0)) || set -- "${known[@]}"
if [[ $* == first ]]; then
  set -- "${first[@]}"
else
  for section; do
    [[ $section != */* && -f $here/sections/$section.sh ]] ||
      refuse "there is no section \"$section\". Name \"first\" alone, or some of: ${known[*]}."
  done
fi
command -v gpubench >/dev/null || refuse "gpubench is not built. Run deploy/archive.sh."

scratch=$(mktemp -d)
export GPUBENCH_HOME=$scratch/home
trap 'timeout 5 gpubench stop >/dev/null 2>&1; rm -rf "$scratch"' EXIT
: "${keep:=$scratch/results}"
results=$(mkdir -p -- "$keep" && cd -- "$keep" && pwd) ||
  refuse "cannot create $keep. Name another folder."
[[ -z $(ls -A "$results") ]] || refuse "$keep is not empty, and old results could pass for new ones. Name another folder."
export GPU_TEST_ROWS=$results/rows.tsv
touch "$GPU_TEST_ROWS" "$results/ended.txt"

add_row() { printf '%s\t%s\t%s\t%s\n' "$@" >>"$GPU_TEST_ROWS"; }

# What a reader of the logs needs to know of a host that is no longer at hand.
describe_host() {
  date --utc
  uname -a
  id
  cat /etc/os-release
  gpubench --version
  timeout 10 nvidia-smi --query
  timeout 30 gpubench doctor
}

# run_section NAME DEADLINE
run_section() {
  local section=$1 code folder=$results/$1 seconds=$(($2 - $(date +%s)))
  mkdir -p "$folder"
  echo "== $section, with $seconds s" >&2
  # `measure` stops ahead of this limit, so that the section can report what it has.
  (cd "$folder" && GPU_TEST_SECTION=$section GPU_TEST_DEADLINE=$(($2 - 8)) \
    timeout --kill-after=3 $((seconds > 0 ? seconds : 1)) \
    bash -c "$(cat "$here/checks.sh" "$here/sections/$section.sh")" "$section" </dev/null) \
    > >(tee "$folder/log.txt" >&2) 2>&1
  code=$?
  if ((code == 124 || code == 137)); then
    add_row "$section" FAILED "ends in time" "it had $seconds s"
  elif ((code != 0)); then
    add_row "$section" FAILED "runs to its end" "exit code $code"
  elif ! cut -f1 "$GPU_TEST_ROWS" | grep -qxF "$section"; then
    add_row "$section" FAILED "checks something" "it reported nothing"
  fi
  echo "$section" >>"$results/ended.txt"
  # So that no run of this section goes on during the next.
  timeout 5 gpubench stop >/dev/null 2>&1
  [[ ! -f $GPUBENCH_HOME/daemon.log ]] || cp "$GPUBENCH_HOME/daemon.log" "$folder/"
  GPUBENCH_HOME=$scratch/after-$section
}

if ! devices=$(timeout 30 gpubench status --format csv); then
  echo "run.sh: the daemon does not start, so nothing was tested. See its message above." >&2
  exit 1
fi
awk -F, -v id="$GPU_TEST_DEVICE" '$1 == id { print id ", " $2 " (" $3 ", driver " $5 ")" }' \
  <<<"$devices" >"$results/device.txt"
device=$(<"$results/device.txt")
describe_host >"$results/host.txt" 2>&1
for section; do
  deadline=$(($(date +%s) + section_seconds))
  [[ $section != *:* ]] || deadline=$((started + ${section#*:})) section=${section%:*}
  if [[ -n $device ]]; then run_section "$section" $deadline; else add_row "$section" skipped all "no GPU"; fi
done

echo
echo "Device: ${device:-no $GPU_TEST_DEVICE, so nothing was tested}"
awk -F'\t' '{ printf "%-10s %-8s %-50s %s\n", $1, $2, $3, $4; count[$2]++ }
  END { printf "%d passed, %d failed, %d skipped", count["passed"], count["FAILED"], count["skipped"]
    print (count["missed"] ? ", " count["missed"] " short of their goals" : "") }
' "$GPU_TEST_ROWS" | tee "$results/summary.txt"
[[ -n $device ]] || exit 77
! cut -f2 "$GPU_TEST_ROWS" | grep -qx FAILED
