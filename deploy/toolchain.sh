# shellcheck shell=bash
# Compilers and libraries for a build, from apt or from conda-forge. Other scripts source this.
#
#   GPUBENCH_TOOLCHAIN   apt, conda, or system for what is installed. Default: apt where that can be
#                        used, and otherwise conda
#   GPUBENCH_BUILD       the build folder. Default: build
#   GPUBENCH_FETCH_CUDA  1 fetches CUDA's compiler where there is no toolkit, and 0 never does.
#                        Default: on a host with an NVIDIA driver, and always with conda

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${GPUBENCH_BUILD:-$checkout/build}
[[ $build == /* ]] || build=$PWD/$build
toolchain=$build/toolchain

# packages_of COLUMN PART...: the names in that column of dependencies.txt.
packages_of() {
  local column=$1 arch=linux-64 row
  [[ $(uname -m) != aarch64 ]] || arch=linux-aarch64
  while read -r -a row; do
    [[ " ${*:2} " != *" ${row[0]:-#} "* || ${row[column]} == - ]] || echo "${row[column]/ARCH/$arch}"
  done <"$checkout/deploy/dependencies.txt"
}

find_conda() { type -P micromamba || type -P mamba || type -P conda; }

# Older releases lack some of the libraries.
is_new_enough_for_apt() (
  # shellcheck source=/dev/null
  . /etc/os-release 2>/dev/null || exit 1
  version=${VERSION_ID:-99}
  [[ ${ID:-} == debian && ${version%%.*} -ge 12 || ${ID:-} == ubuntu && ${version%%.*} -ge 24 ]]
)

# Many a lab's user has sudo on PATH, but no right to use it.
may_be_root() {
  ((EUID == 0)) || sudo -n true 2>/dev/null ||
    { [[ -t 0 && " $(id -nG) " =~ \ (sudo|admin|wheel)\  ]] && command -v sudo >/dev/null; }
}

# choose_way PART...: prints apt or conda, or says what to install.
choose_way() {
  local packages missing=
  mapfile -t packages < <(packages_of 1 "$@")
  if [[ -d $toolchain/conda-meta ]]; then
    echo conda
  elif is_new_enough_for_apt && missing=$("$checkout/deploy/packages.sh" --missing "${packages[@]}") &&
    { [[ -z $missing ]] || may_be_root; }; then
    echo apt
  elif [[ $(uname -s) == Linux ]] && find_conda >/dev/null; then
    echo conda
  else
    {
      echo "The build needs compilers and libraries that this script cannot install here."
      echo "Without root: put micromamba, mamba or conda on PATH, and run this again."
      if [[ -n $missing ]]; then
        echo "As root, run: apt-get install $missing"
      else
        echo "Or set GPUBENCH_TOOLCHAIN=system, after installing your system's packages for: ${packages[*]}"
      fi
    } >&2
    return 1
  fi
}

install_from_conda() {
  local conda verb=create before='' packages from_conda from_pip record=$toolchain/gpubench-packages
  packages=$({ packages_of 2 "$@" && { cat "$record" 2>/dev/null || true; }; } | LC_ALL=C sort -u)
  [[ ! -f $record || $(<"$record") != "$packages" ]] || return 0
  conda=$(find_conda) || { echo "Put micromamba, mamba or conda on PATH." >&2 && return 1; }
  [[ ! -d $toolchain/conda-meta ]] || verb=install before=$(ls "$toolchain/conda-meta")
  echo "Installing compilers and libraries from conda-forge into $toolchain" >&2
  mkdir -p "$build"
  mapfile -t from_conda < <(grep -v ^pip: <<<"$packages")
  mapfile -t from_pip < <(sed -n 's/^pip://p' <<<"$packages")
  "$conda" $verb --yes --prefix "$toolchain" --override-channels --channel conda-forge \
    "${from_conda[@]}" >"$build/conda.log" 2>&1 || { tail -n 40 "$build/conda.log" >&2 && return 1; }
  # A header of a package that was replaced may have an old date, which ninja takes for no change.
  if [[ -n $(comm -23 <(echo "$before") <(ls "$toolchain/conda-meta")) && -f $build/build.ninja ]]; then
    "$toolchain/bin/ninja" -C "$build" -t clean >&2
  fi
  ((${#from_pip[@]} == 0)) || "$toolchain/bin/python3" -s -m pip install --quiet "${from_pip[@]}" >&2
  echo "$packages" >"$record"
}

# is_at_least VERSION COMMAND...: whether the first version that the command prints is that or later.
is_at_least() {
  [[ $("${@:2}" 2>/dev/null) =~ [0-9]+(\.[0-9]+)* ]] &&
    printf '%s\n' "$1" "${BASH_REMATCH[0]}" | sort --version-sort --check=quiet
}

# The daemon puts this folder first on its PATH. The host's own programs stay where they will do,
# since its nvcc may not take a newer g++.
link_programs_that_host_lacks() {
  local folder=$build/lib/gpubench/bin
  rm -rf "$folder" && mkdir -p "$folder"
  is_at_least 10 g++ -dumpversion || ln -s "$toolchain"/bin/{gcc,g++} "$folder"
  is_at_least 0.8 bwrap --version || ln -s "$toolchain/bin/bwrap" "$folder"
}

has_cuda_toolkit() {
  local root=${CUDA_HOME:-${CUDA_PATH:-/usr/local/cuda}} nvcc
  for nvcc in "$root/bin/nvcc" "$root/cu13/bin/nvcc" nvcc; do
    ! is_at_least 12.4 sed -n 's/.*release //p' <("$nvcc" --version 2>/dev/null) || return 0
  done
  return 1
}

wants_cuda_from_pip() {
  local has_driver=0
  [[ ! -e /proc/driver/nvidia && ! -e /dev/dxg ]] || has_driver=1
  [[ ${GPUBENCH_FETCH_CUDA:-$has_driver} == 1 ]] && ! has_cuda_toolkit
}

# pip_install_into FOLDER PACKAGE...: with a pip of its own, since Debian's may not be used so.
pip_install_into() {
  [[ ! -d $1 ]] || return 0
  echo "Installing ${*:2} into $1" >&2
  [[ -x $build/pip/bin/pip ]] || "${python:-python3}" -m venv "$build/pip"
  rm -rf "$1.partial"
  "$build/pip/bin/pip" install --quiet --no-compile --target "$1.partial" "${@:2}" >&2 &&
    mv "$1.partial" "$1"
}

# use_toolchain PART...: installs what those parts need. It sets this shell's environment for them,
# `python` to the tests' interpreter, and `cmake_options`.
# shellcheck disable=SC2034 # The scripts that source this use them.
use_toolchain() {
  local parts=("$@") way=${GPUBENCH_TOOLCHAIN:-} packages wants_cuda=0 fetches=0
  [[ " $* " != *" cuda "* ]] || wants_cuda=1
  if ((wants_cuda)) && wants_cuda_from_pip; then fetches=1 parts+=(pip); fi
  [[ -n $way ]] || way=$(choose_way "${parts[@]}")
  cmake_options=()
  case $way in
    conda)
      [[ ${GPUBENCH_FETCH_CUDA:-} != 0 ]] || parts=("${parts[@]/cuda/none}") wants_cuda=0
      install_from_conda "${parts[@]}"
      [[ " $* " != *" daemon "* ]] || link_programs_that_host_lacks
      export PATH=$toolchain/bin:$PATH CC=$toolchain/bin/gcc CXX=$toolchain/bin/g++
      export CMAKE_PREFIX_PATH=$toolchain PKG_CONFIG_LIBDIR=$toolchain/lib/pkgconfig
      # Those of an active conda environment would bring its libraries in.
      unset PKG_CONFIG_PATH CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CMAKE_ARGS
      python=$toolchain/bin/python3
      # The newest CMake warns at length of the names that other packages' configs use.
      cmake_options+=(-Wno-dev)
      ((!wants_cuda)) || cmake_options+=("-DCUDAToolkit_ROOT=$toolchain")
      # A cache from another compiler would keep that one's libraries.
      grep -qsF "CXX_COMPILER:FILEPATH=$CXX" "$build/CMakeCache.txt" ||
        grep -qsF "CXX_COMPILER:STRING=$CXX" "$build/CMakeCache.txt" || rm -rf "$build"/CMake{Cache.txt,Files}
      return
      ;;
    apt)
      mapfile -t packages < <(packages_of 1 "${parts[@]}")
      "$checkout/deploy/packages.sh" "${packages[@]}"
      python=/usr/bin/python3
      ;;
    system) python=$(command -v python3 || true) ;;
    *) echo "GPUBENCH_TOOLCHAIN must be apt, conda or system." >&2 && return 2 ;;
  esac
  ((!fetches)) || pip_install_into "$build/toolkit" 'cuda-toolkit[nvcc,nvrtc,cudart,cccl,crt,nvvm]==13.0.*'
  [[ ! -d $build/toolkit ]] || cmake_options+=("-DCUDAToolkit_ROOT=$build/toolkit/nvidia")
}

# build_with CMAKE_OPTION...: installs what those options need, and builds.
build_with() {
  local parts=(client)
  if [[ " $* " != *" -DGPUBENCH_DAEMON=OFF "* ]]; then
    parts+=(daemon)
    [[ " $* " == *" -DGPUBENCH_CUDA=OFF "* ]] || parts+=(cuda)
  fi
  if [[ " $* " == *" -DGPUBENCH_TESTS=ON "* ]]; then
    # Ubuntu has Chromium only as a snap.
    ! grep -qsx ID=debian /etc/os-release || parts+=(browser)
    parts+=(tests)
  fi
  use_toolchain "${parts[@]}"
  [[ ${parts[*]} != *tests ]] || cmake_options+=("-DGPUBENCH_PYTHON=$python")
  cmake -S "$checkout" -B "$build" -G Ninja "${cmake_options[@]}" "$@"
  cmake --build "$build" --parallel "$(nproc)"
}
