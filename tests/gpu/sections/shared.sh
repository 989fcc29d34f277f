# shellcheck shell=bash
# A daemon on TCP measures in its sandbox as a private one does, runs Python there, and notices a foreign process.

if has_tool bwrap; then
  copy=copy/packed/mib=256
  measure private basics copy --variant packed --axis mib=256
  gpubench stop

  gpubenchd init --data data --listen 127.0.0.1:17420 >login.txt
  with_python=0
  if has_pytorch; then
    with_python=1
    python3 -c 'import json, sys; print("[environments]\ndefault =", json.dumps(sys.executable))' >>data/gpubenchd.toml
  fi
  gpubenchd --data data 2>shared.log &
  shared=$!
  trap 'kill "$shared"; wait "$shared"; rm -rf data' EXIT
  read -ra login < <(grep '^gpubench login' login.txt)
  GPUBENCH_PATIENCE=20s "${login[@]}" || { cat shared.log >&2 && exit 1; }
  export GPUBENCH_SERVER=127.0.0.1:17420

  measure sandboxed basics copy --variant packed --axis mib=256
  expect_status "a kernel runs in the sandbox" sandboxed $copy ok
  expect_between "its time there over that outside" \
    "$(calculate 'a / b' "$(metric sandboxed $copy time)" "$(metric private $copy time)")" 0.97 1.03 times

  if ((with_python)); then
    measure python python copy --variant cuda,triton,pytorch
    expect_variants python "in the sandbox"

    # It keeps the GPU busy, since an idle one would not be waited for.
    python3 -c '
import time, torch
x = torch.ones(4096, 4096, device="cuda")
start = time.time()
while time.time() < start + 10:
    (x @ x).sum().item()
    if time.time() > start + 2:
        open("held", "w").close()' &
    while [[ ! -e held ]] && kill -0 $!; do sleep 0.1; done
    measure waited basics copy --variant packed --axis mib=256 2>waited.txt
    expect_text "a run waits for a foreign process" waited.txt 'foreign process'
    expect_status "and goes on when that has left" waited $copy ok
  fi
fi
