"""Prints answers.toml: small inputs for the catalog's operators, and PyTorch's results for them.

    python tests/kernels/pytorch/answers.py > tests/kernels/pytorch/answers.toml

Inputs are exact in their type. Results are computed in float64, and the test rounds them.
"""

import json
import math
import textwrap

import torch
from torch import Tensor
from torch.nn import functional

TYPES = {"f32": torch.float32, "bf16": torch.bfloat16, "f16": torch.float16}
EPS = 1e-5


def numbers(*shape: int) -> Tensor:
    """Eighths from -4 to 4, which every type holds."""
    return torch.randint(-32, 33, shape).double() / 8


def rounded(values: Tensor, dtype: str) -> Tensor:
    return values.to(TYPES[dtype]).double()


def emit(
    kernel: str,
    axes: dict[str, int | str],
    buffers: dict[str, tuple[str, Tensor]],
    every_variant: bool = False,
) -> None:
    """`every_variant` holds the tuned variants to this answer too, and not only the references."""
    point = ", ".join(f"{name} = {json.dumps(value)}" for name, value in axes.items())
    print(f'\n[[answer]]\nkernel = "{kernel}"\naxes = {{ {point} }}')
    print(f"every_variant = {json.dumps(every_variant)}")
    for name, (dtype, values) in buffers.items():
        text = ", ".join(f"{value:.9g}" for value in values.flatten().tolist())
        lines = textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="  ")
        print(f'buffers.{name}.type = "{dtype}"\nbuffers.{name}.values = [\n{lines}\n]')


class RowOperators:
    """Besides plain rows, they get those that random inputs never have and kernels get wrong."""

    def __init__(self, dtype: str, cols: int) -> None:
        self.dtype = dtype
        self.rows = 4
        self.cols = cols

    def emit(self, kernel: str, f32: dict[str, Tensor], **typed: Tensor) -> None:
        buffers = {
            name: ("i64" if name == "labels" else self.dtype, values)
            for name, values in typed.items()
        }
        buffers |= {name: ("f32", values) for name, values in f32.items()}
        axes: dict[str, int | str] = {"rows": self.rows, "cols": self.cols, "dtype": self.dtype}
        emit(kernel, axes, buffers, every_variant=self.dtype == "f32")

    def logits(self) -> Tensor:
        """exp() overflows on row 1 and underflows on row 2, and row 3 is masked in part."""
        x = numbers(self.rows, self.cols)
        x[1] += 1000
        x[2] -= 1000
        x[3, :5] = -math.inf
        return rounded(x, self.dtype)

    def activations(self, offset: float) -> Tensor:
        """Row 1 is so small that eps matters, and row 2 lies around `offset`."""
        x = numbers(self.rows, self.cols)
        x[1] /= 1024
        x[2] += offset
        return rounded(x, self.dtype)

    def log_probabilities(self, zeros: list[int]) -> Tensor:
        x = numbers(self.rows, self.cols)
        x[3, zeros] = -math.inf
        return rounded(x.log_softmax(1), self.dtype)

    def softmax(self) -> None:
        x = self.logits()
        self.emit("softmax", {}, x=x, y=x.softmax(1))

    def layer_norm(self, kernel: str) -> None:
        # In float, mean(x^2) - mean(x)^2 gets row 2 wrong.
        x, weight, bias = self.activations(500), numbers(self.cols), numbers(self.cols)
        y, mean, rstd = torch.native_layer_norm(x, [self.cols], weight, bias, EPS)
        self.emit(kernel, {"mean": mean, "rstd": rstd}, x=x, weight=weight, bias=bias, y=y)

    def layer_norm_backward(self) -> None:
        x, dy = numbers(self.rows, self.cols).requires_grad_(), numbers(self.rows, self.cols)
        weight, bias = numbers(self.cols).requires_grad_(), numbers(self.cols).requires_grad_()
        y, mean, rstd = torch.native_layer_norm(x, [self.cols], weight, bias, EPS)
        dx, dweight, dbias = torch.autograd.grad(y, [x, weight, bias], dy)
        saved = {"mean": mean, "rstd": rstd}
        self.emit(
            "layer_norm-bwd", saved, x=x, dy=dy, weight=weight, dx=dx, dweight=dweight, dbias=dbias
        )

    def rms_norm(self) -> None:
        x, weight = self.activations(8), numbers(self.cols)
        y = functional.rms_norm(x, [self.cols], weight, EPS)
        self.emit("rms_norm", {"rstd": (x.square().mean(1) + EPS).rsqrt()}, x=x, weight=weight, y=y)

    def rms_norm_backward(self) -> None:
        x, dy = numbers(self.rows, self.cols).requires_grad_(), numbers(self.rows, self.cols)
        weight = numbers(self.cols).requires_grad_()
        y = functional.rms_norm(x, [self.cols], weight, EPS)
        dx, dweight = torch.autograd.grad(y, [x, weight], dy)
        saved = {"rstd": (x.square().mean(1) + EPS).rsqrt()}
        self.emit("rms_norm-bwd", saved, x=x, dy=dy, weight=weight, dx=dx, dweight=dweight)

    def cross_entropy(self) -> None:
        logits, labels = self.logits(), torch.tensor([0, 3, self.cols - 1, 6])
        losses = functional.cross_entropy(logits, labels, reduction="none")
        loss = functional.cross_entropy(logits, labels)
        self.emit("cross_entropy", {"losses": losses, "loss": loss}, logits=logits, labels=labels)

    def kl_div(self) -> None:
        log_q, p = (
            self.log_probabilities([]),
            rounded(self.log_probabilities([1]).exp(), self.dtype),
        )
        losses = functional.kl_div(log_q, p, reduction="none").sum(1)
        loss = functional.kl_div(log_q, p, reduction="batchmean")
        self.emit("kl_div", {"losses": losses, "loss": loss}, log_q=log_q, p=p)

    def jsd(self) -> None:
        log_p, log_q = self.log_probabilities([0, 1]), self.log_probabilities([1, 2])
        # Where both are zero, PyTorch would make 0 * -inf of the logarithm.
        log_m = ((log_p.exp() + log_q.exp()) / 2).log().clamp(min=-1000)
        halves = [functional.kl_div(log_m, x.exp(), reduction="none") for x in (log_p, log_q)]
        losses = (halves[0] + halves[1]).sum(1) / 2
        self.emit("jsd", {"losses": losses, "loss": losses.mean()}, log_p=log_p, log_q=log_q)


def products() -> None:
    m, n, k = 3, 5, 7
    shape: dict[str, int | str] = {"m": m, "n": n, "k": k}
    for dtype in TYPES:
        a, b = numbers(m, k), numbers(n, k)
        c = functional.linear(a, b)
        emit("gemm", shape | {"dtype": dtype}, {"a": (dtype, a), "b": (dtype, b), "c": (dtype, c)})

    a, b = numbers(m, k), torch.randint(-128, 128, (k, n)).double()
    emit("gemm_mixed", shape, {"a": ("bf16", a), "b": ("i8", b), "c": ("f32", a @ b)})

    for layout in ("TT", "TN", "NT", "NN"):
        a, b = numbers(m, k), numbers(k, n)
        stored_a, stored_b = (
            x if side == "T" else x.T for x, side in zip((a, b), layout, strict=True)
        )
        buffers = {"a": ("f16", stored_a), "b": ("f16", stored_b), "c": ("f16", a @ b)}
        emit("split_k", shape | {"layout": layout}, buffers)

    sizes = [2, 0, 3, 1]
    a, b = numbers(sum(sizes), k), numbers(len(sizes), n, k)
    c = torch.cat(
        [functional.linear(rows, weight) for rows, weight in zip(a.split(sizes), b, strict=True)]
    )
    ends = torch.tensor(sizes).cumsum(0)
    emit(
        "grouped_gemm",
        shape | {"groups": len(sizes), "m": sum(sizes)},
        {"a": ("bf16", a), "b": ("bf16", b), "ends": ("i32", ends), "c": ("bf16", c)},
    )


def attention() -> None:
    for batch, heads, seq, causal in ((2, 1, 2, False), (1, 2, 3, True)):
        q, k, v = (torch.randint(-2, 3, (batch, heads, seq, 128)).double() for _ in range(3))
        o = functional.scaled_dot_product_attention(q, k, v, is_causal=causal)
        emit(
            "flash_attention",
            {"batch": batch, "heads": heads, "seq": seq, "causal": causal},
            {"q": ("bf16", q), "k": ("bf16", k), "v": ("bf16", v), "o": ("bf16", o)},
        )


def main() -> None:
    torch.manual_seed(0)
    print(f"# Written by answers.py with PyTorch {torch.__version__}.")
    for operators in (RowOperators("f32", 12), RowOperators("bf16", 7)):
        operators.softmax()
        operators.layer_norm("layer_norm")
        operators.layer_norm("welford")
        operators.layer_norm_backward()
        operators.rms_norm()
        operators.rms_norm_backward()
        operators.cross_entropy()
        operators.kl_div()
        operators.jsd()
    products()
    attention()


if __name__ == "__main__":
    main()
