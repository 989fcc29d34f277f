"""The task of every kernel here: y = 2x + 1, by work that takes at least half a millisecond."""

import time

import numpy as np

SIZE = 256


def inputs():
    return (np.random.standard_normal(SIZE).astype("float32"),)


def compute(x):
    time.sleep(0.0005)
    return 2 * x + 1


def is_near(actual, expected):
    return np.allclose(actual, expected)


def tensors():
    import torch

    return (torch.randn(SIZE),)


def compute_precisely(x):
    import torch

    assert not torch.backends.cuda.matmul.allow_tf32
    return compute(x)


def is_close(actual, expected):
    import torch

    return torch.allclose(actual, expected)
