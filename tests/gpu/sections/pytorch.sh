# shellcheck shell=bash
# The goals of docs/catalog.md whose peer is PyTorch.

# pytorch PEER SHAPE...: sets `peers` to the seconds that it takes at each.
pytorch() {
  if python3 -c 'import importlib.util as u; exit(not u.find_spec("torch"))' 2>/dev/null; then
    mapfile -t peers < <(python3 "$GPU_TEST_DIR/pytorch_peers.py" "$@")
  else
    mapfile -t peers < <(printf 'skipped (python3 has no PyTorch)\n%.0s' "${@:2}")
  fi
}

masks=(causal document)
time_kernel block_mask --axis batch=8 --axis heads=16 --axis seq=8192 --axis mask=causal,document \
  --variant tiled,closed_form
pytorch block_mask "${masks[@]/#/batch=8,heads=16,seq=8192,block=128,docs=4,mask=}"
for i in "${!masks[@]}"; do
  for goal in tiled:3 closed_form:50; do
    expect_goal "create_block_mask over ${goal%:*}, ${masks[i]}" "${peers[i]:-}" \
      "$(best block_mask "${goal%:*}" "mask=${masks[i]}" time)" "${goal#*:}" s
  done
done

mapfile -t all < <(shapes flash_attention)
time_kernel flash_attention --variant mma,wgmma
pytorch attention "${all[@]}"
for i in "${!all[@]}"; do
  expect_goal "PyTorch over flash_attention/${all[i]}" "${peers[i]:-}" \
    "$(best flash_attention '.*' "${all[i]}" time)" 1 s
done
