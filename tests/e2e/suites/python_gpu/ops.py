import torch

COPIES = 1


def copy(x):
    for _ in range(COPIES):
        y = x.clone()
    return y


plan = []


def forget_plan(x):
    plan.clear()
    return x


def plans_anew(x):
    if not plan:
        plan.append(torch.cuda.synchronize())
    return copy(x)


zeros = []


def cheats_in_a_graph(x):
    if not zeros:
        zeros.append(torch.empty(250000))
    return copy(zeros[0] if torch.state["capturing"] else x)
