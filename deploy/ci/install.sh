#!/usr/bin/env bash
# Prints the folder of the gpubench client. If there is none on PATH, it first builds this checkout's.
set -euo pipefail

if client=$(command -v gpubench); then
  dirname "$client"
  exit
fi
checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
"$checkout/deploy/setup.sh" -DGPUBENCH_DAEMON=OFF >&2
echo "$checkout/build/bin"
