"""Entries that are an nn.Module, or a class of one."""

from __future__ import annotations

import inspect
import sys
from typing import Any

from . import frameworks, modules
from .code import Code
from .faults import Mismatch
from .frameworks.torch import Torch
from .inputs import Offers
from .views import TYPES


def is_layer(value: Any) -> bool:
    """Whether it is such a class or instance."""
    torch = sys.modules.get("torch")
    kind = value if inspect.isclass(value) else type(value)
    return torch is not None and issubclass(kind, torch.nn.Module)


def instance(code: Code, name: str, offers: Offers, seed: int) -> tuple[Any, set[str]]:
    """The entry as an instance on the device, and the keywords that its constructor took."""
    layer: Any = code.find(name)
    keywords = {}
    if isinstance(layer, type):
        frameworks.seed_all(seed)
        given = code.problem.constructor_arguments() if code.problem else []
        wanted = modules.open_names(layer, len(given))
        if code.problem:
            # The problem's sizes are not meant for parameters that happen to have their names.
            wanted = [key for key in wanted if key not in {*code.shape, "device"}]
        keywords = {key: offers[key]() for key in wanted if key in offers}
        if keywords.get("dtype") in TYPES:
            keywords["dtype"] = getattr(sys.modules["torch"], TYPES[keywords["dtype"]][1])
        hint = f"It may take {', '.join(offers)}."
        modules.require_fit(name, layer, list(map(repr, given)), keywords, hint)
        layer = layer(*given, **keywords)
        if code.problem and not code.problem.needs_gradients:
            layer.requires_grad_(False)
    layer.to(offers["device"]()).zero_grad(set_to_none=True)
    return layer, set(keywords)


def share_parameters(
    code: Code, layer: Any, reference_name: str, offers: Offers, seed: int
) -> dict[str, Any]:
    """Gives it the reference's values, if their parameters fit. Returns its parameters, which then
    have the reference's names."""
    own = dict(layer.named_parameters())
    if not reference_name or not (own or list(layer.buffers())):
        return own
    try:
        if not is_layer(code.find(reference_name)):
            return own
        reference, _ = instance(code, reference_name, offers, seed)
    except (Mismatch, ModuleNotFoundError):
        # The reference may live in another environment, or need tunings of its own.
        return own
    theirs = dict(reference.named_parameters())
    # One that is built on the reference's own parameters has their values, and takes their names.
    if names := {id(p): name for name, p in theirs.items() if any(p is o for o in own.values())}:
        return {names.get(id(parameter), name): parameter for name, parameter in own.items()}
    matched = own if own.keys() == theirs.keys() else dict(zip(theirs, own.values()))
    if len(own) != len(theirs) or any(matched[n].shape != theirs[n].shape for n in theirs):
        return own
    for name, parameter in matched.items():
        Torch().assign(parameter, theirs[name].detach())
    buffers = dict(reference.named_buffers())
    for name, buffer in layer.named_buffers():
        if name in buffers and buffers[name].shape == buffer.shape:
            Torch().assign(buffer, buffers[name])
    return matched
