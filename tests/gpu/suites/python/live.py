"""Uses gb.compare and gb.do_bench on the GPU, and prints a line for each figure: NAME VALUE."""

import copies
import gpubench as gb
import torch
import triton.testing

x = torch.randn(1 << 26, device="cuda")
y = torch.empty_like(x)
stream = torch.cuda.current_stream()
variants = {"torch": lambda x, y: y.copy_(x), "triton": lambda x, y: copies.by_triton(x, y) or y}
results = gb.compare(variants | {"idle": lambda x, y: y}, (x, y), max_time=0.3)
print("statuses", ",".join(case.status for case in results))
print("triton_speedup", results["triton"].speedup)
print("keeps_stream", torch.cuda.current_stream() == stream)
print("over_tritons", gb.do_bench(lambda: y.copy_(x)) / triton.testing.do_bench(lambda: y.copy_(x)))
print("waits_ms", gb.do_bench(lambda: x[0].item()))

layers = {name: torch.nn.LayerNorm(1024, device="cuda") for name in ("first", "second")}
rows = torch.randn(4096, 1024, device="cuda", requires_grad=True)
print("backward", gb.compare(layers, (rows,), backward=True, max_time=0.2).passed)
try:
    gb.compare({"faults": copies.far_away}, (x, y), check_only=True)
except (gb.Error, RuntimeError) as error:
    print("fault", str(error).splitlines()[0])
