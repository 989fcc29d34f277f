#!/usr/bin/env bash
# Installs what the build needs, and builds the programs into build/bin. toolchain.sh says where the
# compilers and libraries come from.
#
#   deploy/setup.sh [CMAKE_OPTION...]      -DGPUBENCH_DAEMON=OFF builds the client alone
set -euo pipefail

# shellcheck source=deploy/toolchain.sh
. "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"
build_with "$@"
