#!/usr/bin/env bash
# As root: installs and loads the AppArmor profile for the installation that this script is part of.
set -euo pipefail

here=$(dirname "${BASH_SOURCE[0]}")
# By name, since in a build folder this one is a link into the checkout.
prefix=$(cd -L "$here/../../.." && pwd -P)
if [[ ! -x $prefix/bin/gpubenchd || $prefix == *[][\"\\*?{}^\&]* ]]; then
  echo "Run the copy in PREFIX/share/gpubench/apparmor, where PREFIX has no characters of a glob." >&2
  exit 2
fi
profile=$(<"$here/gpubench")
echo "${profile/\"PREFIX/\"$prefix}" >/etc/apparmor.d/gpubench
apparmor_parser --replace /etc/apparmor.d/gpubench
echo "$prefix/bin/gpubenchd may now make its sandbox."
