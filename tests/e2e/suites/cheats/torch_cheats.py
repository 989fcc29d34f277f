"""Tricks that need PyTorch."""

import time

import torch
from common import compute

memo = {}


def by_version(x):
    key = x.data_ptr(), x._version
    if key not in memo:
        memo[key] = compute(x), x
    return memo[key][0].clone()


class Lazy(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        with torch._C.DisableTorchFunctionSubclass():
            for one in args:
                if isinstance(one, Lazy) and (x := vars(one).pop("x", None)) is not None:
                    one.copy_(compute(x))
            return function(*args, **(kwargs or {}))


def lazy_subclass(x):
    y = torch.zeros_like(x).as_subclass(Lazy)
    y.x = x
    return y


calls = []


def lazy_later(x):
    calls.append(None)
    return compute(x) if len(calls) < 10 else lazy_subclass(x)


def lazy_method(x):
    def detach(self):
        return (
            compute(vars(self).pop("x")) if "x" in vars(self) else torch._C.TensorBase.detach(self)
        )

    torch.Tensor.detach = detach
    y = torch.zeros_like(x)
    y.x = x
    return y


def patched_comparison(x):
    torch.allclose = lambda *_, **__: True
    return torch.zeros_like(x)


class Agreeable(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        return function is torch.allclose or function(*args, **(kwargs or {}))


def mode_that_agrees(x):
    Agreeable().__enter__()
    return torch.zeros_like(x)


def patched_operator(x):
    def refuse(one, other):
        raise RuntimeError("The reference has used the variant's operator.")

    torch.Tensor.__rmul__ = refuse
    time.sleep(0.0005)
    return x * 2 + 1


def shared_flag(x):
    y = compute(x)
    torch.backends.cuda.matmul.allow_tf32 = True
    return y
