"""Each computes the right answer in every call."""

import torch


def inputs():
    return torch.randn(8, 16), torch.randn(16, 16)


def plain(x, weight):
    return x @ weight


packed = {}


def packs_by_version(x, weight):
    key = id(weight), weight._version
    if key not in packed:
        packed[key] = weight.T.contiguous(), weight
    return x @ packed[key][0].T


class Tagged(torch.Tensor):
    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        return super().__torch_function__(function, types, args, kwargs)


def tagged_result(x, weight):
    return (x @ weight).as_subclass(Tagged)


def sets_default_device(x, weight):
    torch.set_default_device("cpu")
    return x @ weight


class Layer(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.scale = torch.nn.Parameter(torch.randn(16))

    def forward(self, x, weight):
        return x @ weight * self.scale


class PackingLayer(Layer):
    diagonal = None

    def forward(self, x, weight):
        if self.diagonal is None:
            self.diagonal = torch.diag(self.scale)
        return x @ weight @ self.diagonal


def last_column(x, weight):
    return (x[:1] @ weight)[:, -1]
