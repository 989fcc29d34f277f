#!/usr/bin/env bash
# The tests that need a GPU. Runs from an unpacked archive, or from a checkout with a build/.
#
#   tests/gpu/run.sh [--keep FOLDER] [SECTION...]      default: every file of sections/
#
# --keep leaves the results and logs in FOLDER. CUDA_VISIBLE_DEVICES chooses the GPU.
# Exits with 0 if nothing failed, 1 if something did, 2 for wrong input, and 77 without a GPU.
set -uo pipefail

readonly section_seconds=450
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
export PATH=$here/../../bin:$here/../../build/bin:$PATH:${CUDA_HOME:-/usr/local/cuda}/bin
export GPUBENCH_SERVER=local GPU_TEST_DIR=$here LC_NUMERIC=C

refuse() {
  echo "run.sh: $1" >&2
  exit 2
}

keep=
if [[ ${1:-} == --keep ]]; then
  [[ -n ${2:-} ]] || refuse "--keep needs a folder. Name one."
  keep=$(mkdir -p -- "$2" && cd -- "$2" && pwd) || refuse "cannot create $2. Name another folder."
  shift 2
fi
known=()
for file in "$here"/sections/*.sh; do known+=("$(basename "$file" .sh)"); done
(($# > 0)) || set -- "${known[@]}"
for section; do
  [[ $section != */* && -f $here/sections/$section.sh ]] ||
    refuse "there is no section \"$section\". Name one of: ${known[*]}."
done
command -v gpubench >/dev/null || refuse "gpubench is not built. Run deploy/archive.sh."

scratch=$(mktemp -d)
export GPUBENCH_HOME=$scratch/home
export GPU_TEST_ROWS=$scratch/rows
trap 'gpubench stop >/dev/null 2>&1; rm -rf "$scratch"' EXIT
: >"$GPU_TEST_ROWS"

add_row() { printf '%s\t%s\t%s\t%s\n' "$@" >>"$GPU_TEST_ROWS"; }

run_section() {
  local section=$1 code folder=${keep:-$scratch}/$1
  mkdir -p "$folder"
  echo "== $section" >&2
  (cd "$folder" && GPU_TEST_SECTION=$section timeout --kill-after=10 "$section_seconds" \
    bash -c "$(cat "$here/checks.sh" "$here/sections/$section.sh")" "$section" </dev/null)
  code=$?
  if ((code == 124 || code == 137)); then
    add_row "$section" FAILED "ends in time" "stopped after $section_seconds s"
  elif ((code != 0)); then
    add_row "$section" FAILED "runs to its end" "exit code $code"
  elif ! cut -f1 "$GPU_TEST_ROWS" | grep -qxF "$section"; then
    add_row "$section" FAILED "checks something" "it reported nothing"
  fi
  # So that no run of this section goes on during the next.
  timeout 15 gpubench stop >/dev/null 2>&1
  [[ ! -f $GPUBENCH_HOME/daemon.log ]] || cp "$GPUBENCH_HOME/daemon.log" "$folder/"
  rm -rf "$GPUBENCH_HOME"
}

if ! devices=$(timeout 60 gpubench status --format csv); then
  echo "run.sh: the daemon does not start, so nothing was tested. See its message above." >&2
  exit 1
fi
gpu=$(awk -F, '$1 == "cuda:0" { print $2 " (" $3 ", driver " $5 ")" }' <<<"$devices")
for section; do
  if [[ -n $gpu ]]; then run_section "$section"; else add_row "$section" skipped all "no GPU"; fi
done

echo
echo "GPU: ${gpu:-none, so nothing was tested}"
awk -F'\t' '{ printf "%-10s %-8s %-50s %s\n", $1, $2, $3, $4; count[$2]++ }
  END { printf "%d passed, %d failed, %d skipped", count["passed"], count["FAILED"], count["skipped"]
    print (count["missed"] ? ", " count["missed"] " short of their goals" : "") }
' "$GPU_TEST_ROWS" | tee ${keep:+"$keep/summary.txt"}
[[ -n $gpu ]] || exit 77
! cut -f2 "$GPU_TEST_ROWS" | grep -qx FAILED
