#!/usr/bin/env bash
# Prints the folder of the gpubench client, which is the first of these:
#
#   1. The wheel at GPUBENCH_WHEEL, a URL or a path. GPUBENCH_WHEEL_SHA256 is its checksum, which a URL needs.
#   2. The client on PATH.
#   3. This checkout's, which it then builds.
set -euo pipefail

recipes=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
checkout=$(cd "$recipes/../.." && pwd)

# Prints a client's version. It fails for a program that does not start, and for another of the same
# name, whose exit code would be taken for the gate's.
version_of() {
  local answer
  answer=$("$1" --version </dev/null) && [[ $answer =~ ^gpubench\ ([0-9]+\.[0-9]+\.[0-9]+)$ ]] &&
    echo "${BASH_REMATCH[1]}"
}

# Prints the folder of the client $1, whose version is $2, and ends the script.
use() {
  local own
  own=$(sed -n 's/^project(gpubench VERSION \([0-9.]*\).*/\1/p' "$checkout/CMakeLists.txt" 2>/dev/null) || true
  echo "Using gpubench $2 at $1" >&2
  if ! printf '%s\n' "$own" "$2" | sort --version-sort --check=quiet; then
    echo "Warning: this client is older than the recipes, which are of $own. Name a newer wheel in GPUBENCH_WHEEL." >&2
  fi
  dirname "$1"
  exit
}

find_python() {
  local python
  for python in python3 python3.{14..9}; do
    "$python" -c 'import sys; assert sys.version_info >= (3, 9); print(sys.executable)' 2>/dev/null && return
  done
  uv python find '>=3.9' 2>/dev/null && return
  echo "The wheel needs Python 3.9 or later, and there is none on PATH. Install python3." >&2
  return 2
}

# A wheel that was named must work. Any other client in its place could be of any version.
if [[ -n ${GPUBENCH_WHEEL:-} ]]; then
  python=$(find_python)
  prefix=${RUNNER_TEMP:-$checkout/build}/gpubench-client
  rm -rf "$prefix"
  "$python" -I "$recipes/install_wheel.py" "$GPUBENCH_WHEEL" "${GPUBENCH_WHEEL_SHA256:-}" "$prefix"
  if ! version=$(version_of "$prefix/bin/gpubench"); then
    echo "The wheel has no gpubench that runs here. Name a wheel of gpubench-tools for $(uname -sm)." >&2
    exit 2
  fi
  use "$prefix/bin/gpubench" "$version"
fi

if client=$(command -v gpubench); then
  if version=$(version_of "$client"); then use "$client" "$version"; fi
  echo "$client is no working gpubench client, so it is not used." >&2
fi

echo "Building the client, which takes minutes. To skip that, name a wheel in GPUBENCH_WHEEL." >&2
"$checkout/deploy/setup.sh" -DGPUBENCH_DAEMON=OFF >&2
echo "$checkout/build/bin"
