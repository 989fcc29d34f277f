# shellcheck shell=bash
# What every file of sections/ can use. Each runs in a folder of its own, with a daemon of its own.
set -u

# row RESULT CHECK DETAIL: adds a line to the final table.
row() { printf '%s\t%s\t%s\t%s\n' "$GPU_TEST_SECTION" "$1" "$2" "${3//[$'\t\n']/ }" >>"$GPU_TEST_ROWS"; }

# measure NAME SUITE ARGUMENT...: runs cases of suites/SUITE, or of `builtin`, into NAME.csv. Returns
# the client's exit code.
measure() {
  local name=$1 suite=$2
  shift 2
  [[ $suite == builtin ]] || suite=$GPU_TEST_DIR/suites/$suite
  gpubench run --suite "$suite" --device cuda:0 --output "csv=$name.csv" "$@" >&2
}

# These read NAME.csv, of a CASE that has no comma in its name, and print nothing if it is not there.
# metric NAME CASE METRIC
metric() { awk -F, -v c="$2" -v m="$3" '$2 == c && $4 == m { print $6 }' "$1.csv"; }
# status NAME CASE
status() { awk -F, -v c="$2" '$2 == c { print $3; exit }' "$1.csv"; }

# calculate EXPRESSION A B: in awk, over a and b. Prints nothing if either is missing.
calculate() {
  [[ -z $2 || -z $3 ]] || awk -v a="$2" -v b="$3" "BEGIN { printf \"%.9g\", $1 }"
}

# expect_between CHECK VALUE LOW HIGH UNIT
expect_between() {
  local result=FAILED shown=nothing
  if [[ $2 =~ ^-?[0-9.]+(e[-+]?[0-9]+)?$ ]]; then
    shown=$(LC_ALL=C printf '%.5g' "$2")
    awk -v x="$2" -v low="$3" -v high="$4" 'BEGIN { exit !(low <= x && x <= high) }' && result=passed
  fi
  row "$result" "$1" "$shown $5 (allowed: $3 to $4)"
}

# expect_status CHECK NAME CASE STATUS [WORDS]: the case ended so, and its note has those words.
expect_status() {
  local result=FAILED actual
  actual=$(status "$2" "$3")
  if [[ $actual == "$4" ]] && grep -F ",$3," "$2.csv" | grep -qF -- "${5:-}"; then result=passed; fi
  row "$result" "$1" "${actual:-no result} (expected: $4${5:+, with \"$5\"})"
}

# microseconds NAME CASE
microseconds() { calculate 'a * b' "$(metric "$1" "$2" time)" 1e6; }
