#!/usr/bin/env bash
# Compares a CI job's results with those of the base branch, and exits as the client does. It prints
# the report as Markdown, and writes verdicts.xml into REPORTS. All comes from the environment, so that
# no shell ever reads what a user typed:
#
#   BASE       the base branch, as NAME or refs/heads/NAME
#   RESULTS    result files to post, as names or globs on lines of their own. Empty: run the suite
#   BASELINE   true: store RESULTS as the base branch's own, with no gate. See checkout_base.sh
#   ACCEPTED   true: a reviewer has accepted that cases' terms or outputs change
#   KERNELS    for a suite: names or globs. Empty: all
#   SHARD      I/N
#   KEY        what the shards of a post share
#   ARGUMENTS  further flags, between spaces
#   REPORTS    a folder. Default: gpubench-reports
set -euo pipefail

# Exits with the first argument, and says the rest. On GitHub it says so in the summary too.
fail() {
  local code=$1
  shift
  echo "$*" >&2
  [[ ${GITHUB_ACTIONS:-} != true ]] || echo "$*"
  exit "$code"
}

# Says why the CI service may have kept a variable from this job, and what to do about it.
remedy_for() {
  if [[ ${GITHUB_ACTOR:-} == 'dependabot[bot]' && $1 == GPUBENCH_TOKEN ]]; then
    echo "GitHub gives Dependabot's jobs only Dependabot's secrets. Add $1 under Settings >" \
      "Secrets and variables > Dependabot, and run the job again."
  elif [[ ${GITHUB_ACTIONS:-} == true ]]; then
    echo "Set it under Settings > Secrets and variables > Actions, and pass it to the action." \
      "A fork's pull request gets no secrets."
  elif [[ ${CI_MERGE_REQUEST_SOURCE_PROJECT_ID:-} != "${CI_MERGE_REQUEST_PROJECT_ID:-}" ]]; then
    echo "A fork's pipeline gets none of the project's variables. Read the change, push it to a" \
      "branch of the project, and open a merge request from there."
  elif [[ ${GITLAB_CI:-} == true && ${CI_COMMIT_REF_PROTECTED:-} != true ]]; then
    echo "GitLab withholds protected variables from merge requests and unprotected branches. Under" \
      "Settings > CI/CD > Variables, clear \"Protect variable\" for GPUBENCH_SERVER, GPUBENCH_CA" \
      "and GPUBENCH_TOKEN."
  else
    echo "Set it among the job's variables."
  fi
}

require_login() {
  # A job must name its daemon. The client would otherwise start a private one, whose history is empty
  # and whose device may be the runner's cpu.
  [[ -n ${GPUBENCH_SERVER:-} ]] ||
    fail 2 "GPUBENCH_SERVER is empty, so nothing was compared. $(remedy_for GPUBENCH_SERVER)" \
      "For the runner's private daemon, set GPUBENCH_SERVER to local."
  [[ -z ${GPUBENCH_TOKEN:-} && $GPUBENCH_SERVER != local && $GPUBENCH_SERVER != unix:* ]] || return 0
  # The daemon decides whether a token is missing, since the runner may have a login of its own.
  gpubench runs --limit 1 >/dev/null ||
    fail $? "GPUBENCH_TOKEN is empty, so nothing was compared. $(remedy_for GPUBENCH_TOKEN)"
}

# Whether this job measures the base branch itself. Events such as workflow_run have the default
# branch's ref too, but act on another's change.
is_on_base() {
  [[ ${GITHUB_EVENT_NAME:-push} =~ ^(push|schedule|workflow_dispatch|repository_dispatch)$ &&
    -z ${GITHUB_HEAD_REF:-} && ${CI_COMMIT_BRANCH:-${GITHUB_REF:-}} =~ ^(refs/heads/)?"$base"$ ]]
}

base=${BASE:?}
base=${base#refs/heads/}
require_login
"$(dirname "${BASH_SOURCE[0]}")/trust.sh"

reports=${REPORTS:-gpubench-reports}
mkdir -p "$reports"
read -r -d '' -a flags <<<"${ARGUMENTS:-}" || true
flags+=(--format markdown --output "junit=$reports/verdicts.xml")
[[ -z ${SHARD:-} ]] || flags+=(--shard "$SHARD")

if [[ ${BASELINE:-} == true ]]; then
  [[ -n ${RESULTS:-} ]] || fail 2 "A baseline needs result files. A suite measures its own baseline."
  # Only a commit of the base branch may become its baseline, or a change would be compared with itself.
  git merge-base --is-ancestor HEAD "refs/remotes/origin/$base" ||
    fail 2 "HEAD is no commit of $base, so it cannot be its baseline. Run checkout_base.sh before the benchmark."
  flags+=(--commit HEAD --branch "$base" --pull-request 0 --allow-missing-baseline)
else
  flags+=(--gate)
  # What is being merged, or has been, was accepted as a pull request.
  if [[ ${ACCEPTED:-} != true && ${GITHUB_EVENT_NAME:-} != merge_group ]] && ! is_on_base; then
    # shellcheck disable=SC2054 # The comma belongs to the flag's value.
    flags+=(--fail-on terms,outputs)
  fi
  # A merge queue's run belongs to the queue's branch, whatever git calls the checkout. The queue may
  # yet reject the commit, so it must not become a baseline.
  [[ ${GITHUB_EVENT_NAME:-} != merge_group ]] || flags+=(--branch "${GITHUB_REF#refs/heads/}")
  # The base branch's first run has no baseline. Anywhere else, a missing one must not pass for success.
  if [[ -n ${RESULTS:-} ]] && is_on_base; then flags+=(--allow-missing-baseline); fi
fi

if [[ -z ${RESULTS:-} ]]; then
  [[ -z ${KERNELS:-} ]] || flags+=(--kernels-file /dev/stdin)
  # The base branch's own runs time every case, since its history is made of them.
  is_on_base || flags+=(--changed-only)
  exec gpubench run --against "merge-base:$base" "${flags[@]}" <<<"${KERNELS:-}"
fi

files=()
while IFS= read -r pattern; do
  [[ -n $pattern ]] || continue
  # A name that matches nothing stays, for the client to refuse.
  mapfile -t -O "${#files[@]}" files < <(compgen -G "$pattern" | sort || printf '%s\n' "$pattern")
done <<<"$RESULTS"
[[ -z ${SHARD:-} ]] || flags+=(--key "${KEY:?}")
exec gpubench post --against "branch:$base" "${flags[@]}" -- "${files[@]}"
