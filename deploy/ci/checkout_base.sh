#!/usr/bin/env bash
# Checks out the commit at which HEAD left the branch BASE, so that the job can measure a baseline.
# The clone must have origin/BASE and its history.
set -euo pipefail

recipes=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
"$recipes/trust.sh"

base=${BASE:?}
base=${base#refs/heads/}
if ! commit=$(git merge-base HEAD "refs/remotes/origin/$base"); then
  echo "This clone has no common ancestor of HEAD and origin/$base. Fetch that branch with all of its history." >&2
  exit 2
fi
git checkout --quiet --no-recurse-submodules --detach "$commit"

# gpubench's own submodule stays as it is, since the base may have an older one or none.
others=(. ":(exclude)$(cd "$recipes/../.." && pwd -P)")
git submodule update --init -- "${others[@]}"
git submodule update --recursive -- "${others[@]}"
