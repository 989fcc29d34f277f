// The `python` kind with the real PyTorch, Triton and JAX, on the cpu device.
#include "tests/e2e/python.h"

namespace gpubench::e2e {
namespace {

using testing::AllOf;
using testing::Each;
using testing::EndsWith;
using testing::HasSubstr;
using testing::StartsWith;

TEST_F(PythonFrameworks, AllGetTheSameBuffersAndOnlyJaxIsOnTheWallClock) {
  const v1::GetRunResponse run = Results(std::string("run twice") + kQuickly);
  EXPECT_THAT(Statuses(run), AllOf(testing::SizeIs(12), Each(EndsWith(" ok"))))
      << run.DebugString();
  const v1::CaseResult torch = Named(run.results(), "twice/torch/dtype=f32");
  const v1::CaseResult jax = Named(run.results(), "twice/jax/dtype=f32");
  EXPECT_EQ(jax.timer(), v1::TIMER_WALL);
  EXPECT_EQ(std::ranges::count(jax.metrics(), "speedup", &v1::Metric::name), 0);
  EXPECT_GT(Named(torch.metrics(), "speedup").value(), 0);
  for (const v1::CaseResult& result : {torch, jax})
    EXPECT_EQ(Named(result.metrics(), "memory").value(), 600) << result.name();
}

TEST_F(PythonFrameworks, WhatTritonLeavesUnwrittenFailsAndTiesPass) {
  auto outcomes = Outcomes("unwritten,top --check-only");
  EXPECT_EQ(outcomes["tritonshort=0"], "ok");
  EXPECT_THAT(outcomes["tritonshort=1"], StartsWith("wrong_result: result[255] is"));
  EXPECT_EQ(outcomes["last"], "ok");
  EXPECT_THAT(outcomes["least"], HasSubstr("same_values rejects it"));
}

TEST_F(PythonFrameworks, NoCacheGivesOneSideTheOthersCompiledBackward) {
  Write("entry = 'ops:f'\nsetup = 'ops:inputs'\nvariant.torch.framework = 'torch'", R"(
import torch, torch._inductor.config
@torch.library.custom_op("test::op", mutates_args=())
def op(x: torch.Tensor, by: int) -> torch.Tensor: return x * by
op.register_fake(lambda x, by: torch.empty_like(x))
op.register_autograd(lambda _, gradient: (op(gradient, 2), None))
# Spares it many seconds of trying out the compiler.
torch._inductor.config.cpp.vec_isa_ok = True
compiled = torch.compile(lambda x: op(x, 2))
def inputs(): return torch.randn(8, requires_grad=True), torch.randn(8)
def f(x, gradient): return torch.autograd.grad(compiled(x), x, gradient)
)");
  Commit();
  Edit("ops.py", "op(gradient, 2)", "op(gradient, 3)");
  EXPECT_THAT(Warnings(Diff("run --check-only --against git:HEAD").cases().at(0),
                       v1::Warning::KIND_OUTPUTS_DIFFER),
              HasSubstr("result[0][0] is"));
}

TEST_F(PythonFrameworks, EachTuningOfACompiledFunctionGetsCodeOfItsOwn) {
  Write(
      "entry = 'ops:f'\nvariant.torch = { framework = 'torch', axes = { by = [2, 3, 4, 5, 6, 7, 8, "
      "9, 10, 11] } }",
      R"(
import torch
def backend(graph, inputs):
    assert len(inputs) == 1, "It is dynamic."
    return lambda *arguments: [graph(*arguments)[0] + 1000]
compiled = torch.compile(lambda x, by: x * by, backend=backend)
def f(by):
    assert compiled(torch.ones(1), by) == 1000 + by, "It is eager."
)");
  EXPECT_THAT(Statuses(Results("run --check-only")),
              AllOf(testing::SizeIs(10), Each(EndsWith(" ok"))));
}

TEST_F(PythonFrameworks, JaxWorksOnTheBufferItselfAndIsWaitedFor) {
  Write(R"(
      args = [{ name = "x", type = "f32", shape = [64] }]
      entry = "ops:f"
      variant.jax.framework = "jax"
      variant.mislabelled = {})",
        R"(
import ctypes, jax
def f(x):
    if isinstance(x, jax.Array):
        # Only the worker's buffer has NaN before it.
        assert ctypes.string_at(x.unsafe_buffer_pointer() - 64, 64) == b"\xff" * 64
    return jax.numpy.sin(x)
)");
  auto outcomes = Outcomes();
  EXPECT_THAT(outcomes["jax"], StartsWith("ok"));
  EXPECT_THAT(outcomes["mislabelled"], HasSubstr(R"(Set framework = "jax")"));
}

TEST_F(PythonFrameworks, AnExpandedInputAndAnAutotunedKernelRun) {
  Write(R"(
      setup = "ops:inputs"
      reference = "add"
      variant.add = { framework = "torch", entry = "torch:add" }
      variant.tuned = { framework = "torch", entry = "ops:tuned" })",
        R"(
import torch, triton, triton.language as tl
def inputs(): return torch.randn(1, 8).expand(8, 8), torch.randn(8, 8)
@triton.autotune([triton.Config({"WRONG": 0}), triton.Config({"WRONG": 1})], key=[])
@triton.jit
def kernel(x, y, out, one, WRONG: tl.constexpr):
    i = tl.arange(0, 64)
    tl.store(out + i, tl.load(x + i % 8) + tl.load(y + i) * one.to(tl.float32) + WRONG)
def tuned(x, y):
    out = torch.empty_like(y)
    kernel[(1,)](x, y, out, 1.0)
    return out
)");
  EXPECT_THAT(Outcomes(), Each(testing::Pair(testing::_, "ok")));
}

TEST_F(PythonFrameworks, AllSeeTheSameStridedValues) {
  Write(R"(
      args = [{ name = "t", type = "f32", shape = [2, 3, 4], transposed = true, init = { each = "i" } },
              { name = "s", type = "f32", shape = [2, 3], strides = [10, 2], init = { each = "i" } }]
      entry = "ops:f"
      variant.numpy = {}
      variant.torch.framework = "torch"
      variant.jax.framework = "jax")",
        R"(
def f(t, s):
    assert np.array_equal(t, np.arange(24).reshape(2, 4, 3).swapaxes(1, 2))
    assert np.array_equal(s, [[0, 2, 4], [10, 12, 14]])
    if hasattr(t, "stride"): assert (t.stride(), s.stride()) == ((12, 1, 3), (10, 2))
)");
  EXPECT_THAT(Statuses(Results("run --check-only")),
              AllOf(testing::SizeIs(3), Each(EndsWith(" ok"))));
}

}  // namespace
}  // namespace gpubench::e2e
