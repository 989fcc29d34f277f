"""The problems of KernelBench and of GPU MODE, as a setup, a reference and a check."""

from __future__ import annotations

import ast
import contextlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest import mock

from . import modules
from .faults import Mismatch, root, trace


class Problem:
    reference: Any
    # The problem's function behind its `check`.
    own_check: Any = None
    # Whether autograd is to record a module's parameters.
    needs_gradients = True

    def constructor_arguments(self) -> list[Any]:
        return []


def load(path: str, shape: dict[str, Any], backward: bool) -> Problem:
    return _KernelBench(path, shape, backward) if path.endswith(".py") else _Task(shape)


def _require(module: ModuleType, path: str, names: list[str]) -> None:
    if missing := [name for name in names if not hasattr(module, name)]:
        raise Mismatch(f"{path} has no {missing[0]}, so it is not such a problem.")


class _KernelBench(Problem):
    def __init__(self, path: str, shape: dict[str, Any], backward: bool) -> None:
        self.module = ModuleType(f"problem_{Path(path).stem}")
        self.module.__file__ = root() + path
        tree = ast.parse(Path(self.module.__file__).read_bytes(), self.module.__file__)
        self._replace(tree, shape, path)
        # PyTorch's compilers look a class's module up by its name.
        sys.modules[self.module.__name__] = self.module
        try:
            exec(compile(tree, self.module.__file__, "exec"), vars(self.module))
        except ModuleNotFoundError:
            raise
        except Exception as error:
            raise Mismatch(f"{path} cannot be imported.\n{trace(error)}") from None
        _require(self.module, path, ["Model", "get_inputs", "get_init_inputs"])
        self.reference = self.module.Model
        self.needs_gradients = backward

    @staticmethod
    def _replace(tree: ast.Module, shape: dict[str, Any], path: str) -> None:
        """Sets each name again right after the module does, so that what it derives follows."""
        body: list[ast.stmt] = []
        known: dict[str, None] = {}
        for statement in tree.body:
            body.append(statement)
            if not isinstance(statement, (ast.Assign, ast.AnnAssign)):
                continue
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                    known[node.id] = None
                    if node.id in shape:
                        body += ast.parse(f"{node.id} = {shape[node.id]!r}").body
        if unknown := [name for name in shape if name not in known]:
            raise Mismatch(f"{path} sets no {unknown[0]}. It sets {', '.join(known)}.")
        tree.body = body

    def constructor_arguments(self) -> list[Any]:
        return list(self.module.get_init_inputs())

    def inputs(self, device: str) -> list[Any]:
        torch = sys.modules["torch"]
        with torch.device(device):
            made = self.module.get_inputs()
        moved = [value.to(device) if torch.is_tensor(value) else value for value in made]
        for value in moved if self.needs_gradients else []:
            if torch.is_tensor(value) and value.is_floating_point() and value.is_leaf:
                value.requires_grad_()
        return moved


@contextlib.contextmanager
def _cuda_as(device: str) -> Iterator[None]:
    """A task names "cuda" wherever it makes a tensor. On the cpu device, this makes them there."""
    torch = sys.modules["torch"]

    def swapped(value: Any) -> Any:
        is_device = isinstance(value, (str, torch.device))
        return "cpu" if is_device and str(value).partition(":")[0] == "cuda" else value

    class OnHost(torch.overrides.TorchFunctionMode):  # type: ignore[misc,name-defined]
        def __torch_function__(
            self, func: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            if func is torch.Tensor.cuda:
                return args[0]
            return func(*map(swapped, args), **{k: swapped(v) for k, v in (kwargs or {}).items()})

    class HostGenerator(torch.Generator):  # type: ignore[misc,name-defined]
        def __new__(cls, device: Any = None) -> Any:
            return super().__new__(cls)

    if device == "cuda":
        yield
        return
    with OnHost(), mock.patch.object(torch, "Generator", HostGenerator):
        yield


class _Task(Problem):
    def __init__(self, shape: dict[str, Any]) -> None:
        self.module = modules.load("reference")
        path = os.path.relpath(self.module.__file__ or "reference.py", root())
        _require(self.module, path, ["generate_input", "ref_kernel", "check_implementation"])
        self.reference = self.module.ref_kernel
        self.own_check = self.module.check_implementation
        self.shape = {name: self._listed(value) for name, value in shape.items()}
        self.seed, self.device = 0, "cpu"

    def check(self, actual: Any) -> str | bool:
        # On inputs of its own, since the variant may have written to those that it got.
        verdict = self.own_check(self._generate(), actual)
        passed, message = verdict if isinstance(verdict, tuple) else (not verdict, verdict)
        return True if passed else str(message) or False

    @staticmethod
    def _listed(value: Any) -> Any:
        """The daemon has made a word such as "list80x176" of a list."""
        if isinstance(value, str) and re.fullmatch(r"list[\dx]*", value):
            return [int(number) for number in re.findall(r"\d+", value)]
        return value

    def _generate(self) -> Any:
        generate = self.module.generate_input
        seeded = {"seed": self.seed} if "seed" in modules.open_names(generate, 0) else {}
        sys.modules["torch"].manual_seed(self.seed)
        with _cuda_as(self.device):
            return generate(**self.shape, **seeded)

    def inputs(self, seed: int, device: str) -> tuple[Any]:
        self.seed, self.device = seed, device
        return (self._generate(),)
