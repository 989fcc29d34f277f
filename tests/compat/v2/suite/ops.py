import torch


def layout(x, y):
    assert (x.stride(), x.requires_grad, y.stride()) == ((1, 2), True, (8, 2))
    return x * y


class ModelNew(torch.nn.Module):
    def __init__(self, shape):
        super().__init__()
        assert shape == (2, 3)
        self.by = torch.nn.Parameter(torch.zeros(shape))

    def forward(self, x):
        return self.by * x
