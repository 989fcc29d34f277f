#!/usr/bin/env bash
# Compares a CI job's results with those of the base branch, and exits as the client does. It prints
# the report as Markdown, and writes verdicts.xml into REPORTS. All comes from the environment, so that
# no shell ever reads what a user typed:
#
#   BASE       the base branch
#   RESULTS    result files to post, as names or globs on lines of their own. Empty: run the suite
#   KERNELS    for a suite: names or globs. Empty: all
#   SHARD      I/N
#   KEY        what the shards of a post share
#   ARGUMENTS  further flags, between spaces
#   REPORTS    a folder. Default: gpubench-reports
set -euo pipefail

reports=${REPORTS:-gpubench-reports}
mkdir -p "$reports"
read -r -d '' -a flags <<<"${ARGUMENTS:-}" || true
flags+=(--gate --format markdown --output "junit=$reports/verdicts.xml")
[[ -z ${SHARD:-} ]] || flags+=(--shard "$SHARD")

if [[ -z ${RESULTS:-} ]]; then
  [[ -z ${KERNELS:-} ]] || flags+=(--kernels-file /dev/stdin)
  exec gpubench run --against "merge-base:${BASE:?}" "${flags[@]}" <<<"${KERNELS:-}"
fi

files=()
while IFS= read -r pattern; do
  [[ -n $pattern ]] || continue
  # A name that matches nothing stays, for the client to refuse.
  mapfile -t -O "${#files[@]}" files < <(compgen -G "$pattern" | sort || printf '%s\n' "$pattern")
done <<<"$RESULTS"
[[ -z ${SHARD:-} ]] || flags+=(--key "${KEY:?}")
# The base branch's first run has no baseline. Anywhere else, a missing one must not pass for success.
if [[ -z ${GITHUB_HEAD_REF:-} && ${CI_COMMIT_BRANCH:-${GITHUB_REF:-}} =~ ^(refs/heads/)?"${BASE:?}"$ ]]; then
  flags+=(--allow-missing-baseline)
fi
exec gpubench post --against "branch:${BASE:?}" "${flags[@]}" -- "${files[@]}"
