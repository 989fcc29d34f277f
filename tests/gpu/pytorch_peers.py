"""Prints the seconds that PyTorch takes on the GPU for cases of the catalog, one on each line.

python3 pytorch_peers.py attention batch=1,causal=true,heads=16,seq=16384 ...
"""

import statistics
import sys
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.attention.flex_attention import create_block_mask
from torch.nn.functional import scaled_dot_product_attention

Work = Callable[[], object]


def attention(axes: dict[str, str], device: str) -> Work:
    shape = (int(axes["batch"]), int(axes["heads"]), int(axes["seq"]), 128)
    # The suite's distributions: the values decide the power drawn, and so the clocks.
    q = torch.empty(shape, dtype=torch.bfloat16, device=device).uniform_(-7, 7)
    k, v = torch.randn_like(q), torch.randn_like(q)
    return lambda: scaled_dot_product_attention(q, k, v, is_causal=axes["causal"] == "true")


def block_mask(axes: dict[str, str], device: str) -> Work:
    batch, heads, seq, block, docs = (
        int(axes[name]) for name in ("batch", "heads", "seq", "block", "docs")
    )
    doc_length = -(-seq // docs)

    def causal(_batch: Tensor, _head: Tensor, q: Tensor, k: Tensor) -> Tensor:
        return k <= q

    def document(_batch: Tensor, _head: Tensor, q: Tensor, k: Tensor) -> Tensor:
        return q // doc_length == k // doc_length

    mask = {"causal": causal, "document": document}[axes["mask"]]
    create = torch.compile(create_block_mask)
    return lambda: create(mask, batch, heads, seq, seq, device=device, BLOCK_SIZE=block)


def cold_seconds(work: Work) -> float:
    """As the cold mode does it: flush L2, and queue the work behind a wait that hides the host."""
    flush = torch.rand(3 * torch.cuda.get_device_properties(0).L2_cache_size // 4, device="cuda")
    samples = []
    for _ in range(25):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        flush.sum()
        torch.cuda._sleep(2_000_000)
        start.record()
        work()
        end.record()
        end.synchronize()
        samples.append(start.elapsed_time(end) / 1000)
    # The first ones compile and load.
    return float(statistics.median(samples[5:]))


def main() -> None:
    peer, *shapes = sys.argv[1:]
    make = {"attention": attention, "block_mask": block_mask}[peer]
    for shape in shapes:
        if torch.cuda.is_available():
            print(cold_seconds(make(dict(axis.split("=") for axis in shape.split(",")), "cuda")))
        else:
            print("skipped (this PyTorch has no CUDA)")


if __name__ == "__main__":
    main()
