// PyTorch's modules, gradients and backward passes, on the cpu device.
#include "tests/e2e/python.h"

namespace gpubench::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

// Without this key of Write()'s, a kernel is in PyTorch.
constexpr const char* kNumPy = "framework = 'numpy'";

TEST_F(PythonFrameworks, AGradientThatACallLeavesIsResetAndCompared) {
  Write(R"(
      setup = "ops:inputs"
      reference = "whole"
      variant.whole.entry = "ops:whole"
      variant.half.entry = "ops:half"
      variant.forgets.entry = "ops:forgets")",
        R"(
import torch
def inputs():
    x, sums = torch.randn(8, requires_grad=True), torch.ones(8, requires_grad=True)
    sums.grad = torch.ones(8)
    return x, sums
def whole(x, sums):
    assert x.grad is None and sums.grad.sum() == 8
    (x * x + sums).sum().backward()
def half(x, sums): (x * x.detach() + sums).sum().backward()
def forgets(x, sums): (x * x).sum().backward()
)");
  Edit("gpubench.toml", kNumPy, "");
  auto outcomes = Outcomes(kQuickly);
  EXPECT_EQ(outcomes["whole"], "ok");
  EXPECT_THAT(outcomes["half"], StartsWith("wrong_result: arguments[0].grad["));
  EXPECT_THAT(outcomes["forgets"],
              AllOf(StartsWith("wrong_result"), HasSubstr("arguments[1].grad")));
}

TEST_F(PythonFrameworks, AGradientBesideDeclaredOutputsIsSaidToBeUnchecked) {
  Write(R"(
      args = [{ name = "x", type = "f32", shape = [8], requires_grad = true },
              { name = "y", type = "f32", shape = [8], role = "out" }]
      pass = ["x"]
      reference = "returns"
      variant.returns.entry = "ops:returns"
      variant.leaves.entry = "ops:leaves")",
        R"(
def returns(x):
    (x * x).sum().backward()
    return x.grad
def leaves(x):
    x.sum().backward()
    return 2 * x
)");
  Edit("gpubench.toml", kNumPy, "");
  auto outcomes = Outcomes("--mode warm --max-time 10ms");
  EXPECT_EQ(outcomes["returns"], "ok");
  EXPECT_THAT(outcomes["leaves"], StartsWith("ok: It leaves x.grad, which is unchecked"));
}

constexpr const char* kLayers = R"(
import torch
from torch import nn
class Reference(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.linear = nn.Linear(width, 3)
    def forward(self, x): return self.linear(x).tanh()
class Tanh(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x, factor):
        ctx.save_for_backward(x.tanh())
        ctx.factor = factor
        return x.tanh()
    @staticmethod
    def backward(ctx, dy):
        # In place, in both what was saved and the gradient.
        y, = ctx.saved_tensors
        return dy.mul_(y.square_().neg_().add_(1)) * ctx.factor, None
class Mine(nn.Module):
    def __init__(self, width=4, factor=1):
        super().__init__()
        self.w, self.b = nn.Parameter(torch.zeros(3, width)), nn.Parameter(torch.zeros(3))
        self.factor = factor
    def forward(self, x): return Tanh.apply(x @ self.w.T + self.b, self.factor)
made = Mine()
def inputs(width): return torch.randn(width, 5, requires_grad=True).T * 2
)";

TEST_F(PythonFrameworks, ModulesGetTheReferencesParametersAndTheirBackwardPassIsChecked) {
  Write(R"(
      axes = { width = [4] }
      setup = "ops:inputs"
      backward = true
      reference = "eager"
      variant.eager.entry = "ops:Reference"
      variant.instance.entry = "ops:made"
      variant.mine = { entry = "ops:Mine", axes = { factor = [1, 2] } })",
        kLayers);
  Edit("gpubench.toml", kNumPy, "");
  const v1::GetRunResponse run = Results(std::string("run") + kQuickly);
  EXPECT_THAT(Statuses(run), ElementsAre("k/eager/width=4 ok", "k/instance/width=4 ok",
                                         "k/mine/factor=1,width=4 ok", "k/mine/factor=2,width=4 ok",
                                         "k-bwd/eager/width=4 ok", "k-bwd/instance/width=4 ok",
                                         "k-bwd/mine/factor=1,width=4 ok",
                                         "k-bwd/mine/factor=2,width=4 wrong_result"));
  EXPECT_THAT(run.results(7).message(), HasSubstr(".grad["));
  EXPECT_THAT(Outcomes("k-bwd --mode warm")["eager"],
              StartsWith("skipped: Each backward pass needs"));
}

TEST_F(PythonFrameworks, OnlyTheBackwardPassIsTheCallAndItMustReachEveryParameter) {
  Write(R"(
      args = [{ name = "x", type = "f32", shape = [4096], requires_grad = true }]
      backward = true
      reference = "eager"
      variant.eager.entry = "ops:Scale"
      variant.frozen.entry = "ops:Frozen"
      variant.detached.entry = "ops:detached"
      variant.forward = { entry = "ops:detached", backward = false })",
        R"(
import torch
class Scale(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.by = torch.nn.Parameter(torch.randn(1))
    def forward(self, x):
        torch.empty(1 << 20)
        return x * self.by
class Frozen(Scale):
    def forward(self, x): return x * self.by.detach()
def detached(x): return x.detach()
)");
  Edit("gpubench.toml", kNumPy, "");
  const v1::GetRunResponse run = Results("run --check-only");
  const auto memory = [&](const char* name) {
    return Named(Named(run.results(), name).metrics(), "memory").value();
  };
  EXPECT_GE(memory("k/eager"), 4 << 20);
  EXPECT_LT(memory("k-bwd/eager"), 1 << 20);
  EXPECT_THAT(Named(run.results(), "k-bwd/frozen").message(), HasSubstr("parameters.by.grad"));
  EXPECT_THAT(Named(run.results(), "k-bwd/detached").message(), HasSubstr("set backward = false"));
  EXPECT_EQ(run.results_size(), 7);
}

}  // namespace
}  // namespace gpubench::e2e
