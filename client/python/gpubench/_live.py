"""Checking and timing objects of the caller's own process, by the daemon's method."""

from __future__ import annotations

import contextlib
import inspect
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from . import _client, _guest, _suite
from ._client import Error
from ._results import Results

_PROJECT = "live"
# The keywords of `compare` that are flags of `run`. All others are keys of a kernel.
_FLAGS = ("mode", "timer", "precision", "check_only", "label", "metrics", "seed")


def _reachable(values: Iterable[Any], depth: int = 3) -> Iterator[Any]:
    """These, what containers among them hold, and what functions among them refer to."""
    for value in values:
        yield value
        inner: Iterable[Any] = []
        if inspect.isfunction(value):
            found = inspect.getclosurevars(value)
            inner = [*found.nonlocals.values(), *found.globals.values()]
        elif isinstance(value, (tuple, list, dict)):
            inner = list(value.values() if isinstance(value, dict) else value)[:100]
        if depth > 0:
            yield from _reachable(inner, depth - 1)


def _place_of(values: Iterable[Any]) -> tuple[str, str]:
    """The framework and the device of the arrays that these lead to. A GPU comes first."""
    torch, jax, numpy = map(sys.modules.get, ("torch", "jax", "numpy"))
    places = []
    for value in _reachable(values):
        if torch and isinstance(value, torch.nn.Module):
            value = next(value.parameters(), None)
        if torch and isinstance(value, torch.Tensor):
            places.append(("torch", str(value.device) if value.is_cuda else "cpu"))
        elif jax and isinstance(value, jax.Array):
            device = next(iter(value.devices()))
            places.append(("jax", "cpu" if device.platform == "cpu" else f"cuda:{device.id}"))
        elif numpy and isinstance(value, numpy.ndarray):
            places.append(("numpy", "cpu"))
    if on_gpu := [place for place in places if place[1] != "cpu"]:
        return on_gpu[0]
    # With no array in sight, the work is most likely where PyTorch has its own.
    if not places and torch and torch.cuda.is_initialized():
        return "torch", f"cuda:{torch.cuda.current_device()}"
    return min(
        places, default=("torch" if torch else "numpy", "cpu"), key=lambda p: p[0] == "numpy"
    )


@contextlib.contextmanager
def _modules_restored(functions: Iterable[Any]) -> Iterator[None]:
    """A module gets the reference's parameters, and its calls may change its buffers."""
    torch = sys.modules.get("torch")
    layers = [one for one in functions if torch and isinstance(one, torch.nn.Module)]
    tensors = [tensor for one in layers for tensor in (*one.parameters(), *one.buffers())]
    saved = [(tensor, tensor.detach().clone(), tensor.grad) for tensor in tensors]
    try:
        yield
    finally:
        for tensor, values, gradient in saved:
            tensor.data.copy_(values)
            tensor.grad = gradient


def _label(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_+-]+", "_", name) or "_"


def _run(kernel: _suite.Kernel, place: tuple[str, str], flags: Mapping[str, object]) -> Results:
    try:
        text = kernel.as_toml("gpubench", {"framework": place[0]})
        answer = _guest.run(f'project = "{_PROJECT}"\n{text}', place[1], _client.flag_words(flags))
    finally:
        _suite.KERNELS.remove(kernel)
    return Results(answer, ["--server=local"])


def compare(
    variants: Mapping[str, Callable[..., Any]],
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    *,
    name: str = "compare",
    max_time: float | str = 1.0,
    device: str | None = None,
    **keys: Any,
) -> Results:
    """Checks each variant against the first, and times those that pass. A failure is a status.

    `max_time` is the sampling budget of them all: seconds, or a text such as "200ms". `name` is the
    kernel's in the stored run. `device` is "cpu" or "cuda:N", and by default where the arrays are.
    Other keywords are a kernel's keys, such as `tolerance`, `check` and `framework`, or the flags
    `mode`, `timer`, `precision`, `check_only`, `label` and `metrics`.
    """
    if not variants or not all(map(callable, variants.values())):
        raise TypeError('Give the variants as in {"reference": function, "mine": other_function}.')
    if not isinstance(args, (tuple, list)):
        raise TypeError("`args` is a tuple of arguments, as in args=(x,).")
    labels = {given: _label(given) for given in variants}
    if len(set(labels.values())) < len(labels):
        raise ValueError("The variants' names must differ in their letters or digits.")
    framework, found_device = _place_of([*args, *(kwargs or {}).values(), *variants.values()])
    flags = {key: keys.pop(key) for key in _FLAGS if key in keys}
    flags["max_time"] = _seconds(max_time) / len(variants)
    kernel = _suite.Kernel(_label(name), setup=lambda: _suite.Arguments(args, kwargs or {}), **keys)
    for place, (given, function) in enumerate(variants.items()):
        (kernel.variant if place else kernel.reference)(function, name=labels[given])
    device = str(device or found_device)
    with _modules_restored(variants.values()):
        results = _run(kernel, (framework, "cuda:0" if device == "cuda" else device), flags)
    results.aliases = labels
    return results


def _seconds(duration: float | str) -> float:
    if not isinstance(duration, str):
        return duration
    found = re.fullmatch(r"\s*(\d*\.?\d+)\s*(us|ms|s|m|min)\s*", duration)
    if not found:
        raise ValueError(f'{duration!r} is not a duration. Give seconds, or write it as "200ms".')
    return float(found[1]) * {"us": 1e-6, "ms": 1e-3, "s": 1}.get(found[2], 60)


def _quantile(ascending: list[float], share: float) -> float:
    place, part = divmod(share * (len(ascending) - 1), 1)
    lower, upper = ascending[int(place)], ascending[int(place) + (part > 0)]
    return lower + part * (upper - lower)


def do_bench(
    fn: Callable[[], Any],
    warmup: float = 25,
    rep: float = 100,
    grad_to_none: Iterable[Any] | None = None,
    quantiles: Sequence[float] | None = None,
    return_mode: str = "mean",
    **flags: object,
) -> Any:
    """The time of `fn()` in milliseconds, with the keywords of `triton.testing.do_bench`.

    `rep` is the sampling budget in milliseconds. `warmup` has no effect, since the method has its
    own. The mean is gpubench's time, and all else comes from the samples. Other keywords are flags
    of `run`, such as `timer="kernel"`. It checks nothing, and raises Error if `fn` fails.
    """
    shares = {"min": 0.0, "median": 0.5, "max": 1.0}
    if return_mode not in (*shares, "mean", "all"):
        raise ValueError("`return_mode` is min, max, mean, median or all.")
    if not all(0 <= share <= 1 for share in quantiles or []):
        raise ValueError("Quantiles lie between 0 and 1.")
    framework, device = _place_of([fn])
    tensors = list(grad_to_none or [])

    def call() -> Any:
        for tensor in tensors:
            tensor.grad = None
        result = fn()
        # Only JAX's result must be waited for.
        return result if framework == "jax" else None

    kernel = _suite.Kernel("do_bench", check=(lambda actual: True) if framework == "jax" else None)
    kernel.variant(call, name=_label(getattr(fn, "__name__", "fn").strip("<>")))
    results = _run(kernel, (framework, device), {"max_time": rep / 1000, **flags})
    [case] = results
    if case.time is None:
        raise Error(f"It ended as {case.status}: {case.message}")
    if quantiles is None and return_mode == "mean":
        return 1000 * case.time
    shown = _client.call("show", ["--server=local", "--samples"], [results.run_id]).message
    samples = [1000 * s for turn in shown["results"][0]["turns"] for s in turn["seconds"]]
    if quantiles is None and return_mode == "all":
        return samples
    values = [_quantile(sorted(samples), share) for share in quantiles or [shares[return_mode]]]
    return values[0] if len(values) == 1 else values
