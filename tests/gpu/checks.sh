# shellcheck shell=bash
# What every file of sections/ can use. Each runs in a folder of its own, with a daemon of its own.
set -u

# row RESULT CHECK DETAIL: adds a line to the final table, and to the log.
row() { printf '%s\t%s\t%s\t%s\n' "$GPU_TEST_SECTION" "$1" "$2" "${3//[$'\t\n']/ }" | tee -a "$GPU_TEST_ROWS" >&2; }

seconds_left() { echo $((GPU_TEST_DEADLINE - $(date +%s))); }

# measure NAME SUITE ARGUMENT...: runs cases of suites/SUITE, of `builtin` or of a path, into NAME.csv
# and NAME.json. If that fails, NAME.log gets what the compilers and the cases printed. A run that
# meets the deadline is cancelled, and keeps the results that it has. Returns the client's exit code.
measure() {
  local name=$1 suite=$2 code seconds
  shift 2
  seconds=$(seconds_left)
  ((seconds > 0)) || exit 124
  [[ $suite == builtin || $suite == */* ]] || suite=$GPU_TEST_DIR/suites/$suite
  echo "-- $name, with $seconds s left: gpubench run --suite $suite $*" >&2
  timeout --foreground --signal INT "$seconds" gpubench run --suite "$suite" --device "$GPU_TEST_DEVICE" \
    --output "csv=$name.csv" --output "json=$name.json" "$@" >&2
  code=$?
  ((code != 124)) || row FAILED "the run \"$name\" ends in time" "cancelled after $seconds s"
  ((code == 0)) || gpubench show --results --logs >"$name.log" 2>&1
  return $code
}

# results NAME: NAME.csv as case, status, metric, value and the note's first line, between tabs.
results() {
  local tail=',(ok|skipped|wrong_result|compile_error|crashed|timed_out),([^,]*),[^,]*,([^,]*),[^,]*,[^,]*,"?'
  local without_last_two='s/^([0-9]+,"?([^/]*)\/([^/,"]*).*),\2,\3$/\1/'
  sed -nE "s/\r$//; $without_last_two; s/\"$//; s/^[0-9]+,(\"([^\"]*)\"|([^,\"]*))$tail/\2\3\t\4\t\5\t\6\t/p" "$1.csv"
}

# These print nothing if CASE is not in NAME.csv.
# metric NAME CASE METRIC
metric() { results "$1" | awk -F'\t' -v c="$2" -v m="$3" '$1 == c && $3 == m { print $4 }'; }
# status NAME CASE
status() { results "$1" | awk -F'\t' -v c="$2" '$1 == c && !seen++ { print $2 }'; }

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

# expect_text CHECK FILE PATTERN: a line of the file fits the extended regular expression.
expect_text() {
  local found
  if found=$(grep -oE -m1 -- "$3" "$2"); then row passed "$1" "${found:0:80}"; else row FAILED "$1" "$2 lacks $3"; fi
}

# has_tool NAME: whether the host has that program. If not, the table says so.
has_tool() { command -v "$1" >/dev/null || ! row skipped "$1" "it is not installed"; }

# has_module NAME: likewise, whether python3 can import it.
has_module() { python3 -c "import $1" || ! row skipped "$1" "python3 cannot import it"; }
has_pytorch() {
  python3 -c 'import torch; assert torch.version.cuda' || ! row skipped PyTorch "python3 has none for CUDA"
}

# microseconds NAME CASE
microseconds() { calculate 'a * b' "$(metric "$1" "$2" time)" 1e6; }

# expect_variants NAME WHAT: a line for each variant in NAME.csv. It passes if some of its cases were
# compared with a reference, and none failed or went unchecked.
expect_variants() {
  local result variant detail
  while IFS=$'\t' read -r result variant detail; do
    row "$result" "$variant, $2" "$detail"
  done < <(results "$1" | awk -F'\t' '
    seen[$1]++ { next }
    { split($1, part, "/"); v = part[1] "/" part[2]; if (!all[v]++) order[++n] = v }
    $2 == "skipped" { skipped[v]++; why[v] = $5; next }
    $2 != "ok" || $5 ~ /values are unchecked/ { if (!failed[v]++) fault[v] = $1 ": " $2 ". " $5 }
    END {
      if (n == 0) print "FAILED\tany variant\tno result"
      for (i = 1; i <= n; i++) {
        v = order[i]
        if (failed[v]) print "FAILED\t" v "\t" failed[v] " of " all[v] " cases. " fault[v]
        else if (skipped[v] == all[v]) print "skipped\t" v "\t" why[v]
        else print "passed\t" v "\t" all[v] - skipped[v] " of " all[v] " cases ran"
      }
    }')
}

# best NAME VARIANTS SHAPE METRIC: that metric of the fastest case in NAME.csv whose variant fits the
# regular expression and whose axes include SHAPE, such as "m=1,n=2". Prints "skipped" if all of those
# cases were, and nothing if there is none or if one failed.
best() {
  results "$1" | awk -F'\t' -v variants="^($2)$" -v shape="$3" -v metric="$4" '
    { split($1, part, "/") }
    part[2] !~ variants { next }
    { for (i = split(shape, axis, ","); i > 0; i--) if (!index("," part[3] ",", "," axis[i] ",")) next }
    { count[$2]++ }
    $2 != "ok" && $2 != "skipped" { failed = 1 }
    $3 == "time" && (fastest == "" || $4 < least) { fastest = $1; least = $4 + 0 }
    $3 == metric { value[$1] = $4 }
    END { if (!failed) print (count["skipped"] && !count["ok"] ? "skipped" : value[fastest]) }'
}

# of_copy NAME VARIANT METRIC: of that variant of suites/python's copy. Prints nothing if it did not run.
of_copy() { best "$1" "$2" "" "$3" | grep -vx skipped; }
# over_cuda NAME VARIANT: its time over that of the CUDA copy in the same run.
over_cuda() { calculate 'a / b' "$(of_copy "$1" "$2" time)" "$(of_copy "$1" cuda time)"; }

# verdicts NAME: the diff in NAME.csv as case, verdict on its time, and change, between tabs. A case that
# has no time has its own verdict. Names may not hold commas.
verdicts() { awk -F, -v OFS='\t' 'NR > 1 && ($2 == "time" || $2 == "") { print $1, $10, $7 }' "$1.csv"; }

# expect_goal CHECK A B LEAST UNIT: a / b is at least LEAST. Either may be "skipped". Goals are set for
# one model of GPU, so one that is `missed` is no failure, but one that has no measurement is.
expect_goal() {
  if [[ $2 == skipped* || $3 == skipped* ]]; then
    row skipped "$1" "${2:-nothing} over ${3:-nothing}"
  elif [[ -z $2 || -z $3 ]]; then
    row FAILED "$1" "a case failed or has no result: ${2:-nothing} over ${3:-nothing}"
  else
    local ratio result=missed
    ratio=$(calculate 'a / b' "$2" "$3")
    [[ $(calculate '(a >= b)' "$ratio" "$4") == 0 ]] || result=passed
    row "$result" "$1" "$(printf '%.3f times (goal: %s): %.4g over %.4g %s' "$ratio" "$4" "$2" "$3" "$5")"
  fi
}

# time_kernel KERNEL ARGUMENT...: times the catalog's, into KERNEL.csv.
time_kernel() { measure "$1" builtin "$@" --size full --max-time 200ms; }

# shapes KERNEL: the axes of each of its full shapes, one a line.
shapes() {
  gpubench run --suite builtin "$1" --variant naive --size full --dry-run --format csv |
    sed -nE 's|^"[^/]*/naive/([^"]*)".*|\1|p'
}

# expect_true_verdicts FILE: its lines are the work in percent, a run's number, and a line of `verdicts`.
expect_true_verdicts() {
  local result check detail
  while IFS=$'\t' read -r result check detail; do
    row "$result" "$check" "$detail"
  done < <(awk -F'\t' -v OFS='\t' '
    $4 !~ /^(unchanged|inconclusive|regressed|improved)$/ { ++unmeasured; example = $3 " is " $4; next }
    $1 == 100 {
      runs += !seen[$2]++
      ++cases
      unclear += $4 == "inconclusive"
      if ($4 ~ /regressed|improved/) wrong += !flagged[$2]++
      next
    }
    { if (!planted[$3]++) order[++n] = $3; found[$3] += $4 == "regressed"; reversed[$3] += $4 == "improved"; sum[$3] += $5 }
    END {
      if (unmeasured) print "FAILED", "every case is compared", unmeasured " were not: " example
      print (runs && 100 * wrong <= runs ? "passed" : "FAILED"), "at most 1 false verdict in 100 runs",
        sprintf("%d in %d runs. %d of %d cases were inconclusive", wrong, runs, unclear, cases)
      if (!n) print "FAILED", "2% more work is found", "no result"
      for (i = 1; i <= n; i++) {
        c = order[i]
        print (reversed[c] ? "FAILED" : 100 * found[c] >= 95 * planted[c] ? "passed" : "missed"),
          "2% more work is found in " c,
          sprintf("%d of %d times, and improved %d. It read as %+.2f%%", found[c], planted[c], reversed[c], 100 * sum[c] / planted[c])
      }
    }' "$1")
}
