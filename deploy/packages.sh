#!/usr/bin/env bash
# Installs those of the named Debian or Ubuntu packages that are missing, through sudo unless this is
# root. On any other system it only names them.
#
#   deploy/packages.sh [--missing] PACKAGE...      --missing prints them, and installs nothing
set -euo pipefail

only_print=0
[[ ${1:-} != --missing ]] || { only_print=1 && shift; }

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian or Ubuntu. The build needs your system's packages for: $*" >&2
  exit 0
fi

missing=()
for package in "$@"; do
  [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
    missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0
if ((only_print)); then
  echo "${missing[*]}"
  exit
fi

echo "Installing ${missing[*]}" >&2
as_root=()
if ((EUID != 0)); then
  if ! command -v sudo >/dev/null; then
    echo "There is no sudo. As root, run: apt-get install ${missing[*]}" >&2
    exit 1
  fi
  as_root=(sudo)
fi
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
  apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
