#!/usr/bin/env bash
# Installs PyTorch, Triton, Helion, JAX, pandas and a notebook's kernel into build/python, which takes 6 GB. The tests that need
# them are skipped without it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

[[ ! -d build/python ]] || exit 0
deploy/packages.sh python3-venv python3-dev
trap 'rm -rf build/python' ERR
/usr/bin/python3 -m venv build/python
# Later versions of Helion cannot be imported by Debian 12's Python.
build/python/bin/python3 -m pip install --quiet --no-cache-dir --no-compile \
  helion==1.5.2 ipykernel==7.4.0 jax==0.10.2 numpy==2.4.6 packaging pandas==3.1.2 torch==2.16.0 triton==3.9.0
# Compiles the modules that are used, which the sandbox could not do. All would take minutes.
env -u PYTHONDONTWRITEBYTECODE build/python/bin/python3 -c 'import helion, jax, torch, triton'
