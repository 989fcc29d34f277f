import torch


class Model(torch.nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.randn(shape))

    def forward(self, x):
        return x * self.weight


height, width = 2, 1 << 40
shape = (height, width)


def get_inputs():
    return [torch.rand(shape)]


def get_init_inputs():
    return [shape]
