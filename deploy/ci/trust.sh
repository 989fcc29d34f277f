#!/usr/bin/env bash
# Lets git read the job's checkout and its submodules where they belong to another user, as they do in a
# container. It adds a folder to the user's git config only if git refuses that folder. Older gits take
# safe.directory from no variable or flag.
set -euo pipefail

trust() {
  local folder entry
  [[ -e $1/.git ]] || return 0
  folder=$(cd "$1" && pwd -P)
  if [[ $(git -C "$folder" rev-parse 2>&1) == *safe.directory* ]]; then
    git config --global --add safe.directory "$folder"
  fi
  while IFS= read -r -d '' entry; do
    [[ $entry != '160000 '* ]] || trust "$folder/${entry#*$'\t'}"
  done < <(git -C "$folder" ls-files --stage -z)
}

command -v git >/dev/null || exit 0
trust "${GITHUB_WORKSPACE:-${CI_PROJECT_DIR:-.}}"
