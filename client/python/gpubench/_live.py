"""Checking and timing objects of the caller's own process, by the daemon's method."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from . import _client, _guest, _programs, _suite
from ._client import Error
from ._results import Results

_PROJECT = "live"
# The keywords of `compare` that are flags of `run`. All others are keys of a kernel.
_FLAGS = ("mode", "timer", "precision", "check_only", "label", "metrics", "seed")


def _worker_module(name: str) -> Any:
    try:
        return _programs.worker_module(name)
    except ModuleNotFoundError:
        raise Error(
            f"{_programs.prefix()} has only the client, and this needs the daemon too."
        ) from None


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
    live, reach = _worker_module("live"), _worker_module("reach")
    arrays = reach.arrays(args, kwargs, *variants.values())
    framework, found_device = live.place_of(arrays) or live.default_place()
    flags = {key: keys.pop(key) for key in _FLAGS if key in keys}
    flags["max_time"] = _seconds(max_time) / len(variants)
    device = str(device or found_device)
    with live.prepared(list(variants.values()), args, dict(kwargs or {})):
        kernel = _suite.Kernel(
            _label(name), setup=lambda: _suite.Arguments(args, kwargs or {}), **keys
        )
        for place, (given, function) in enumerate(variants.items()):
            (kernel.variant if place else kernel.reference)(function, name=labels[given])
        results = _run(kernel, (framework, "cuda:0" if device == "cuda" else device), flags)
    # With `backward`, a variant's name means its forward case.
    results.aliases = {given: f"{kernel.name}/{label}" for given, label in labels.items()}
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


def _place_of_call(call: Callable[[], Any]) -> tuple[str, str]:
    """Makes the call once. Arrays on the host say little, unless it returns one."""
    live, reach = _worker_module("live"), _worker_module("reach")
    returned = reach.arrays(call())
    place, default = live.place_of(returned + reach.arrays(call)), live.default_place()
    if place and (returned or place[1] != "cpu" or default[1] == "cpu"):
        return place  # type: ignore[no-any-return]
    return default  # type: ignore[no-any-return]


def _time(
    call: Callable[[], Any], name: str, place: tuple[str, str], flags: Mapping[str, object]
) -> Results:
    """Its result is dropped, but for JAX's, which must be waited for."""
    is_jax = place[0] == "jax"

    def unchecked() -> Any:
        result = call()
        return result if is_jax else None

    kernel = _suite.Kernel("do_bench", check=(lambda actual: True) if is_jax else None)
    kernel.variant(unchecked, name=name)
    return _run(kernel, place, flags)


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
    of `run`, such as `timer="kernel"`. It checks nothing, and raises if `fn` fails.
    """
    shares = {"min": 0.0, "median": 0.5, "max": 1.0}
    if return_mode not in (*shares, "mean", "all"):
        raise ValueError("`return_mode` is min, max, mean, median or all.")
    if not all(0 <= share <= 1 for share in quantiles or []):
        raise ValueError("Quantiles lie between 0 and 1.")
    tensors = list(grad_to_none or [])

    def call() -> Any:
        for tensor in tensors:
            tensor.grad = None
        return fn()

    place = _place_of_call(call)
    flags = {"max_time": rep / 1000, **flags}
    name = _label(getattr(fn, "__name__", "fn").strip("<>"))
    results = _time(call, name, place, flags)
    if 'timer = "wall"' in results.cases[0].message and "timer" not in flags:
        warnings.warn(
            "This function waits for the GPU, so it is timed by the wall clock.", stacklevel=2
        )
        results = _time(call, name, place, {**flags, "timer": "wall"})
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
