# shellcheck shell=bash
# The goals of docs/catalog.md whose peer is PyTorch.

# pytorch PEER SHAPE: the seconds that it takes.
pytorch() {
  if python3 -c 'import importlib.util as u; exit(not u.find_spec("torch"))' 2>/dev/null; then
    python3 "$GPU_TEST_DIR/pytorch_peers.py" "$@"
  else
    echo "skipped (python3 has no PyTorch)"
  fi
}

time_kernel block_mask --axis batch=8 --axis heads=16 --axis seq=8192 --axis mask=causal,document \
  --variant tiled,closed_form
for mask in causal document; do
  peer=$(pytorch block_mask "batch=8,heads=16,seq=8192,block=128,docs=4,mask=$mask")
  expect_goal "create_block_mask over tiled, $mask" "$peer" "$(best block_mask tiled "mask=$mask" time)" 3 s
  expect_goal "create_block_mask over closed_form, $mask" \
    "$peer" "$(best block_mask closed_form "mask=$mask" time)" 50 s
done

time_kernel flash_attention --variant mma,wgmma
for shape in $(shapes flash_attention); do
  expect_goal "PyTorch over flash_attention/$shape" "$(pytorch attention "$shape")" \
    "$(best flash_attention '.*' "$shape" time)" 1 s
done
