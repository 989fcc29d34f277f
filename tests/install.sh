#!/usr/bin/env bash
# Shows that gpubench works away from this checkout: in bare Debian roots without the CUDA Toolkit, as
# an ordinary user. It needs root, and the package sources of this machine.
#
#   tests/install.sh [WAY[:RELEASE]...]      default: all of these
#
#   packages:12  archive:12   what CPack makes of the build in build/, on the release that built it
#   wheel:11  wheel:13        the wheel in build/wheel, from `init` to a paired verdict
#   clone:12  clone:13        the README's two commands in a clone of HEAD, and then pip from its URL
#   conda:11                  the same two commands without root, with this machine's micromamba
#
# Each of the last three builds everything, and takes a quarter of an hour on two cores.
set -euo pipefail

checkout=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
ways=("$@")
((${#ways[@]} > 0)) || ways=(packages:12 archive:12 wheel:11 wheel:13 clone:12 clone:13 conda:11)
declare -A suites=([11]=bullseye [12]=bookworm [13]=trixie)
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
root=$scratch/root

# Runs a script in the root, as that user. Its mounts and processes end with it. Unlike after chroot,
# the user may make the namespaces of a sandbox there.
inside() {
  # shellcheck disable=SC2016 # For the inner shell.
  unshare --mount --pid --fork bash -ec '
    mount --bind "$0" "$0" && cd "$0"
    mount -t proc none proc && mount --rbind /dev dev && mount --rbind /sys sys
    pivot_root . mnt && umount --lazy /mnt && exec "$@"' "$root" \
    setpriv --reuid="$1" --regid="$1" --init-groups \
    env -i HOME=/home/user PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin DEBIAN_FRONTEND=noninteractive \
    PIP_CERT=/opt/trusted.pem SSL_CERT_FILE=/opt/trusted.pem CONDA_SSL_VERIFY=/opt/trusted.pem \
    MAMBA_SSL_VERIFY=/opt/trusted.pem \
    bash -euo pipefail -c "cd; $2"
}

apt_install() {
  inside root "apt-get update -qq && apt-get install -qq --yes --no-install-recommends $* >/dev/null"
}

# The README's steps and then the catalog, with these programs first on PATH.
use() {
  inside user "
    export PATH=$1:\$PATH
    rm -rf rows .local/state && gpubench init rows && cd rows
    gpubench doctor
    gpubench run
    echo '// An edit.' >>row_sum.cu
    gpubench run --against latest --output html=report.html | tee verdict.txt
    grep -q 'Evidence: paired' verdict.txt
    ! grep -q 'broken' verdict.txt || exit 1
    grep -q 'data-chart=' report.html
    gpubench run -s builtin copy,softmax --max-shapes 1 --max-tunings 1 --format csv >catalog.csv
    grep -q '^3,.softmax/.*,ok,time,' catalog.csv
    gpubench stop"
}

pack() {
  "$checkout/deploy/packages.sh" dpkg-dev file patchelf
  cpack --config "$checkout/build/CPackConfig.cmake" -G "$1" -B "$root/tmp" >/dev/null
}

prove_packages() {
  pack DEB
  apt_install '/tmp/gpubench_*.deb'
  inside user 'gpubench --version && ! command -v gpubenchd && ! command -v g++'
  apt_install '/tmp/gpubenchd_*.deb'
  use /usr/bin
}

prove_archive() {
  pack TGZ
  apt_install g++
  inside user 'tar xzf /tmp/gpubench.tar.gz && mv gpubench moved'
  use /home/user/moved/bin
}

prove_wheel() {
  cp "$checkout"/build/wheel/*.whl "$root/tmp/"
  cp -R "$checkout/tests/e2e/suites/python" "$root/tmp/suite"
  apt_install python3-venv
  inside user 'python3 -m venv env && time env/bin/pip install --quiet --no-index /tmp/*.whl'
  # shellcheck disable=SC2016 # For the inner shell.
  inside user '! PATH=~/env/bin:$PATH gpubench doctor >doctor.txt && env/bin/gpubench stop'
  grep -q '\$ sudo apt-get install g++' "$root/home/user/doctor.txt"
  apt_install g++
  use /home/user/env/bin
  # NumPy uses libstdc++ too. Then again, where the interpreter has loaded the host's own first.
  # shellcheck disable=SC2016 # For the inner shell.
  inside user '
    export PATH=~/env/bin:$PATH
    pip install --quiet numpy
    gpubench run -s /tmp/suite
    gpubench stop
    echo "import ctypes; ctypes.CDLL(\"libstdc++.so.6\")" >"$(echo env/lib/python3.*/site-packages)/early.pth"
    gpubench run -s /tmp/suite
    gpubench stop'
}

clone() {
  git clone --quiet --bare "$checkout" "$root/tmp/gpubench.git"
  apt_install git
  inside root 'chown -R user /tmp/gpubench.git'
  inside user 'git clone --quiet file:///tmp/gpubench.git gpubench'
}

run_the_two_commands() {
  inside user 'cd gpubench && deploy/demo.sh | tee ../demo.log | tail -12 && grep -q improved ../demo.log'
  use /home/user/gpubench/build/bin
  inside user 'cd gpubench && tests/run.sh'
}

prove_clone() {
  clone
  # Without sudo, it stops with the command that root has to run.
  apt_install "$(inside user '! gpubench/tests/run.sh' 2>&1 | sed -n 's/.*run: apt-get install //p')"
  run_the_two_commands
  inside user 'cmake --install gpubench/build --prefix ~/installed >/dev/null && rm -rf gpubench'
  use /home/user/installed/bin
  inside user 'python3 -m venv env && env/bin/pip install --quiet git+file:///tmp/gpubench.git'
  use /home/user/env/bin
}

prove_conda() {
  clone
  inside user '! gpubench/deploy/demo.sh' 2>&1 | grep 'put micromamba, mamba or conda on PATH'
  apt_install ca-certificates
  cp "$(command -v micromamba)" "$root/usr/local/bin/"
  run_the_two_commands
}

"$checkout/deploy/packages.sh" debootstrap
# shellcheck disable=SC2016 # apt fills it in.
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
for way in "${ways[@]}"; do
  [[ $way == *:* ]] || way+=:12
  bare=$scratch/${suites[${way#*:}]}
  if [[ ! -d $bare ]]; then
    debootstrap --variant=minbase "${bare##*/}" "$bare" "$mirror" >/dev/null
    chroot "$bare" useradd --create-home user
    # So that pip and micromamba reach the package sources as they do here.
    cp "${SSL_CERT_FILE:-/etc/ssl/certs/ca-certificates.crt}" "$bare/opt/trusted.pem"
    cp /etc/hosts "$bare/etc/"
  fi
  rm -rf --one-file-system "$root"
  cp -a "$bare" "$root"
  "prove_${way%:*}"
  echo "It works: $way."
done
