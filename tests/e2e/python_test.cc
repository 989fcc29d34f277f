// The `python` kind: how a function is called, and what is made of its result.
#include "tests/e2e/python.h"

#include <array>

namespace gpubench::e2e {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::Each;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr const char* kTwoOutputs = R"(
    args = [{ name = "x", type = "f32", shape = [4, 5] },
            { name = "y", type = "f32", shape = [4, 5], role = "out" },
            { name = "n", type = "i32", shape = [1], role = "out" }]
    pass = ["x"]
    reference = "pair"
    source = "ops.py"
    [kernel.k.variant]
    pair.entry = "pair"
)";

TEST_F(Python, TakesTurnsWithCudaOnTheSameInputsAndTimer) {
  Use("python");
  Start();
  const v1::GetRunResponse run = Results(std::string("run") + kQuickly);
  ASSERT_THAT(Statuses(run), AllOf(testing::SizeIs(3), Each(EndsWith(" ok"))));
  for (const v1::CaseResult& result : run.results()) {
    EXPECT_EQ(result.timer(), v1::TIMER_DEVICE);
    EXPECT_EQ(result.reference(), "scale/cuda/by=3,n=100");
    EXPECT_EQ(Named(result.metrics(), "largest").value(),
              Named(run.results(0).metrics(), "largest").value());
  }
  EXPECT_GT(Named(run.results(1).metrics(), "speedup").value(), 0);
  EXPECT_THAT(run.results(1).conditions().compiler(), ContainsRegex("python 3.*, numpy"));
  const v1::GetRunResponse sampled = Results("show --samples");
  std::array<std::array<std::uint32_t, 10>, 2> last_turns{};
  for (const int i : {0, 1}) {
    for (const v1::Turn& turn : sampled.results(i).turns()) {
      if (turn.round() < 10) last_turns[i][turn.round()] = turn.order();
    }
  }
  EXPECT_THAT(last_turns[0], Not(testing::Pointwise(testing::Lt(), last_turns[1])));
  EXPECT_THAT(last_turns[0], Not(testing::Pointwise(testing::Gt(), last_turns[1])));

  Edit("ops.py", "return by * x", "return by * x + (x > 2)");
  EXPECT_THAT(Outcomes()["returns"],
              ContainsRegex("wrong_result: y\\[[0-9]+\\] is .*, and cuda has"));
}

TEST_F(Python, MayBeTheReferenceOfCompiledCodeWhateverTheOutputsSize) {
  Use("python");
  Edit("gpubench.toml", R"(reference = "cuda")", R"(reference = "returns")");
  Edit("gpubench.toml", R"(grid = 1, block = "count")", "grid = 1, block = 1");
  WriteFile(work() / "scale.cu", R"(template <int kBy>
      __global__ void scale(const float* x, float* y, int count) {
        for (int i = 0; i < count; ++i) y[i] = kBy * x[i] + (i == 2999999);
      })");
  Start();
  EXPECT_EQ(Outcomes("--check-only --axis n=1499999")["cuda"], "ok");
  EXPECT_THAT(Outcomes("--check-only --axis n=1500000")["cuda"],
              AllOf(HasSubstr("y[2999999] is"), HasSubstr("1 of 3000000 elements")));
}

TEST_F(Python, ReturnedValuesGoToOutputsByPlaceByNameOrByPick) {
  Write(kTwoOutputs + std::string(R"(
      named.entry = "named"
      picked = { entry = "nested", outputs = { y = "0.value", n = 1 } }
      mixed = { entry = "mixed", pass = ["x", "y"] }
      one.entry = "one"
      wide.entry = "wide"
      turned.entry = "turned"
      nothing.entry = "nothing"
      forgets = { entry = "forgets", pass = ["x", "y", "n"] }
      changes.entry = "changes"
      overruns = { entry = "overruns", pass = ["x", "y"] })"),
        R"(
import ctypes, types
def pair(x): return -x, 20
def named(x): return {"n": np.array([x.size], "int32"), "y": np.asfortranarray(-x), "more": 1}
def nested(x): return [types.SimpleNamespace(value=-x), 20]
def mixed(x, y): y[:] = -x; return 20
def one(x): return -x
def wide(x): return -x.astype("float64"), 20
def turned(x): return -x.T, 20
def nothing(x): pass
def forgets(x, y, n): return pair(x)
def changes(x): x *= -1; return x, 20
def overruns(x, y): ctypes.memset(y.ctypes.data + y.nbytes, 0, 4); return mixed(x, y)
)");
  Start();
  auto outcomes = Outcomes();
  for (const char* right : {"pair", "named", "picked", "mixed"}) EXPECT_EQ(outcomes[right], "ok");
  EXPECT_THAT(outcomes["one"], HasSubstr("wrong_result: It returns 1 value for y, n"));
  EXPECT_THAT(outcomes["wide"], HasSubstr("y as f64[4, 5], and the suite has f32[4, 5]"));
  EXPECT_THAT(outcomes["turned"], HasSubstr("y as f32[5, 4]"));
  EXPECT_THAT(outcomes["nothing"], HasSubstr("It returns nothing"));
  EXPECT_THAT(outcomes["forgets"], HasSubstr("must be left out of `pass`"));
  EXPECT_THAT(outcomes["changes"], HasSubstr("It changed its input"));
  EXPECT_THAT(outcomes["overruns"], HasSubstr("out of bounds: to y[20]"));
}

TEST_F(Python, ResultsOfASetupsInputsAreComparedLeafByLeaf) {
  Write(R"(
      axes = { n = [300], word = ["a\"b"], flag = [true], rate = [0.5] }
      setup = "ops:inputs"
      entry = "ops:work"
      reference = "right"
      variant.right = {}
      variant.apart.env = { OTHER = "process" }
      variant.flawed.axes = { flaw = ["value", "key", "shape", "text", "memo", "empty", "input", "object"] })",
        R"(
def inputs(seed, **axes):
    assert axes.pop("flaw", "") is not None and 0 <= seed < 2**31
    assert axes == {"n": 300, "word": 'a"b', "flag": True, "rate": 0.5} and axes["flag"] is True
    return np.random.rand(axes["n"]), np.random.default_rng(seed).random(3)
memo = {}
def work(x, small, flaw=""):
    y = np.empty_like(x)
    y[flaw == "empty":] = x[flaw == "empty":]
    if flaw == "memo": y = memo.setdefault(0, y)
    if flaw == "input": small[0] = 7
    return (y, {"above": np.flatnonzero(x > 0.5)[flaw == "shape":],
                "sums" if flaw == "key" else "sum": x.sum() + (flaw == "value"),
                "rest": [None, [1, 2], "b" if flaw == "text" else "a", 1j * x[:2]],
                **({"it": object()} if flaw == "object" else {})})
)");
  Start();
  auto outcomes = Outcomes();
  EXPECT_EQ(outcomes["right"], "ok");
  EXPECT_EQ(outcomes["apart"], "ok");
  EXPECT_THAT(outcomes["flawedflaw=value"], HasSubstr("wrong_result: result[1]['sum'][0] is"));
  EXPECT_THAT(outcomes["flawedflaw=key"],
              HasSubstr("It returns result[1]['sums'], and right does not"));
  EXPECT_THAT(outcomes["flawedflaw=shape"], ContainsRegex("'above'] is i64.*, and right has i64"));
  EXPECT_THAT(outcomes["flawedflaw=text"], HasSubstr("result[1]['rest'][2][0] is 98"));
  EXPECT_THAT(outcomes["flawedflaw=memo"], HasSubstr("It was right at first"));
  EXPECT_THAT(outcomes["flawedflaw=empty"], HasSubstr("wrong_result: result[0][0] is"));
  EXPECT_THAT(outcomes["flawedflaw=input"],
              HasSubstr("It changes arguments[1], and right does not"));
  EXPECT_THAT(outcomes["flawedflaw=object"], HasSubstr("['it'] cannot be compared"));
}

TEST_F(Python, AnArgumentThatIsChangedIsRestoredAndCompared) {
  Write(R"(
      setup = "ops:inputs"
      reference = "sorts"
      variant.sorts.entry = "ops:sort"
      variant.halves.entry = "ops:half")",
        R"(
def inputs(): return np.random.rand(100)
def sort(x):
    assert (np.diff(x) < 0).any(), "It is sorted already."
    x.sort()
def half(x): x[:50].sort()
)");
  Start();
  auto outcomes = Outcomes(kQuickly);
  EXPECT_EQ(outcomes["sorts"], "ok");
  EXPECT_THAT(outcomes["halves"], StartsWith("wrong_result: arguments[0]["));
  EXPECT_THAT(Outcomes("--mode warm")["sorts"], StartsWith("skipped: It changes an argument"));
}

TEST_F(Python, ACheckJudgesAnswersThatAreNotUnique) {
  Write(R"(
      args = [{ name = "x", type = "i32", shape = [200], init = { min = 0, max = 3 } },
              { name = "at", type = "i64", shape = [1], role = "out" }]
      pass = ["x"]
      source = "ops.py"
      check = "same_value"
      reference = "first"
      [kernel.k.variant]
      first.entry = "numpy:argmax"
      last = { entry = "last", env = { OTHER = "process" } }
      least.entry = "numpy:argmin"
      asserted = { entry = "numpy:argmin", check = "is_largest" }
      pair = { entry = "numpy:argmin", check = "pair" }
      defaults = { entry = "numpy:argmin", check = "within" }
      idle = { entry = "idle", pass = ["x", "at"], check = "idle" }
      misfit = { entry = "last", check = "misfit" })",
        R"(
def last(x): return len(x) - 1 - x[::-1].argmax()
def same_value(actual, expected, x): return x[actual[0]] == x[expected[0]]
def is_largest(actual, x): assert x[actual[0]] == x.max(), "not the largest"
def misfit(actual, expected, z): pass
def pair(actual): return False, "wrong"
def within(actual, slack=0, x=None): return x[actual[0]] + slack >= x.max() and slack == 0
def idle(x, at=None): pass
)");
  Start();
  auto outcomes = Outcomes();
  EXPECT_EQ(outcomes["last"], "ok");
  EXPECT_THAT(outcomes["pair"], StartsWith("compile_error: ops:pair returns a tuple"));
  EXPECT_EQ(outcomes["defaults"], "wrong_result: ops:within rejects it.");
  EXPECT_THAT(outcomes["idle"], HasSubstr("It wrote nothing to at"));
  EXPECT_EQ(outcomes["least"], "wrong_result: ops:same_value rejects it.");
  EXPECT_THAT(outcomes["asserted"], EndsWith("AssertionError: not the largest"));
  EXPECT_THAT(outcomes["misfit"],
              HasSubstr("compile_error: ops:misfit(actual, expected, z) cannot"));

  Edit("gpubench.toml", R"(reference = "first")", "");
  Edit("gpubench.toml", R"("numpy:argmin", check)", R"("last", check)");
  outcomes = Outcomes();
  EXPECT_THAT(outcomes["least"], StartsWith("ok: Its values are unchecked"));
  EXPECT_EQ(outcomes["asserted"], "ok");
}

TEST_F(Python, EachFailureNamesItsCauseAndTheOthersGoOn) {
  Write(R"(
      setup = "ops:inputs"
      reference = "good"
      [kernel.k.variant]
      good.entry = "ops:good"
      raises.entry = "ops:raises"
      exits.entry = "ops:exits"
      faults.entry = "ops:faults"
      slow_first = { entry = "ops:slow_first", timeout = "500ms" }
      never = { entry = "ops:never", compile_timeout = "1s" }
      later = { entry = "ops:later", timeout = "500ms" }
      lacks.entry = "lacks:f"
      syntax.entry = "sub.syntax:f"
      typo.entry = "ops:god"
      hidden.entry = "json:f"
      misfit.entry = "ops:inputs"
      no_jax = { entry = "ops:good", framework = "jax" })",
        R"(
import ctypes, sys, time
def inputs(): return np.random.rand(3)
def good(x): return 2 * x
def raises(x): return 1 // 0
def exits(x): sys.exit(3)
def faults(x):
    if __import__("os").fork() == 0: time.sleep(100)
    ctypes.string_at(8, 100)
def slow_first(x, calls=[]):
    time.sleep(0 if calls else 1); calls.append(1); return 2 * x
def never(x): time.sleep(1000)
def later(x, calls=[]):
    time.sleep(1000 * (len(calls) > 1)); calls.append(1); return 2 * x
)");
  WriteFile(work() / "lacks.py", "import no_such_package\n");
  WriteFile(work() / "sub/syntax.py", "\ndef f(:\n");
  WriteFile(work() / "json.py", "def f(x): return 2 * x\n");
  Start();
  auto outcomes = Outcomes();
  EXPECT_EQ(outcomes["good"], "ok");
  EXPECT_THAT(outcomes["raises"],
              AllOf(StartsWith("crashed: Traceback (most recent call last):\n"
                               "  File \"ops.py\", line 6, in raises\n"),
                    HasSubstr("ZeroDivisionError"), Not(HasSubstr("gpubench"))));
  EXPECT_THAT(outcomes["exits"], EndsWith("SystemExit: 3"));
  EXPECT_THAT(outcomes["faults"], HasSubstr("crashed: It ended its process with signal 11"));
  EXPECT_EQ(outcomes["slow_first"], "ok");
  EXPECT_GE(
      Named(Named(Results("show").results(), "k/slow_first").metrics(), "compile_time").value(), 1);
  EXPECT_THAT(outcomes["never"], AllOf(StartsWith("timed_out"), HasSubstr("`compile_timeout`")));
  EXPECT_THAT(outcomes["later"], AllOf(StartsWith("timed_out"), HasSubstr("`timeout`")));
  EXPECT_THAT(outcomes["lacks"],
              StartsWith("compile_error: " GPUBENCH_PYTHON " has no module no_such_package."));
  EXPECT_THAT(outcomes["syntax"], HasSubstr("File \"sub/syntax.py\", line 2"));
  EXPECT_THAT(outcomes["typo"], HasSubstr("ops has no god. It has inputs, good"));
  EXPECT_THAT(outcomes["hidden"], HasSubstr("json.py has the name of a module"));
  EXPECT_THAT(outcomes["misfit"], HasSubstr("ops:inputs() cannot take (setup[0])"));
  EXPECT_THAT(outcomes["no_jax"],
              StartsWith("compile_error: " GPUBENCH_PYTHON " has no module jax."));
}

TEST_F(Python, EachSideRunsItsOwnModuleOfTheSameName) {
  Use("python");
  Edit("gpubench.toml", R"(reference = "cuda")", "");
  Commit();
  Edit("ops.py", "return by * x", "return (by + 1) * x");
  Start();
  const v1::DiffRunsResponse diff = Diff(std::string("run --against git:HEAD") + kQuickly);
  const v1::CaseDiff edited = Named(diff.cases(), "scale/returns/by=3,n=100");
  EXPECT_NEAR(Named(edited.metrics(), "largest").change(), 1.0 / 3, 1e-6);
  EXPECT_EQ(Named(edited.metrics(), "time").evidence(), v1::EVIDENCE_PAIRED);
  EXPECT_FALSE(Named(edited.metrics(), "compile_time").gates());
  EXPECT_THAT(Warnings(edited, v1::Warning::KIND_OUTPUTS_DIFFER),
              HasSubstr("the baseline's returns"));
  const v1::CaseDiff same = Named(diff.cases(), "scale/writes/by=3,n=100");
  EXPECT_EQ(Named(same.metrics(), "largest").change(), 0);
  EXPECT_EQ(Warnings(same, v1::Warning::KIND_OUTPUTS_DIFFER), "");
}

TEST_F(Python, WhatASetupMakesAndWhatACheckReachesAreTerms) {
  const std::string code = R"(
import functools, os, limits
TABLE = {"f32": [101]}
HERE = os.path.dirname(__file__)
def inputs(): return np.ones(64),
def f(x): return x.sum() > 0
def make(enclosed):
    def check(actual, bound, only=102):
        return bool(HERE and __file__ and TABLE and limits.MOST and limits.Rule(103)() and enclosed)
    return check
check = functools.partial(make(104), bound=105)
)";
  Write("setup = 'ops:inputs'\nentry = 'ops:f'\ncheck = 'ops:check'", code);
  WriteFile(work() / "limits.py", R"(
MOST = 106
class Rule:
    def __init__(self, n): self.n = n
    def __call__(self): return self.n + 107
)");
  Commit();
  Start();
  const auto changed = [&] {
    return Warnings(Diff("run --check-only --against git:HEAD").cases(0), v1::Warning::KIND_TERMS);
  };
  Edit("ops.py", "def f(x)", "UNUSED = 1\n# A comment.\ndef f(x)");
  EXPECT_EQ(changed(), "");
  for (int number = 101; number <= 107; ++number) {
    const std::string file = number < 106 ? "ops.py" : "limits.py";
    Edit(file, std::to_string(number), "999");
    EXPECT_THAT(changed(), HasSubstr("check was ops:check")) << number;
    Edit(file, "999", std::to_string(number));
  }
  Edit("ops.py", "64", "8");
  EXPECT_THAT(changed(), HasSubstr("setup was float64[64], and is float64[8] now"));
}

TEST_F(Python, AnEmptyArrayFromTheSetupIsAnOutputLikeAnyOther) {
  Write(
      "setup = 'ops:inputs'\nentry = 'ops:f'\naxes = { n = [10, 1000, 5000, 100000] }\n"
      "reference = 'a'\nvariant.a = {}\nvariant.b = {}",
      "def inputs(n):\n x = np.random.rand(n); return x, np.empty_like(x)\n"
      "def f(x, y): y[:] = 2 * x\n");
  Start();
  const v1::GetRunResponse run = Results("run --check-only");
  EXPECT_THAT(Statuses(run), AllOf(testing::SizeIs(8), Each(EndsWith(" ok"))));
  for (const v1::CaseResult& result : run.results()) EXPECT_NE(result.reference(), "");
}

TEST_F(Python, AViewIsWarnedOfAndRunningOutOfMemoryBreaksAPair) {
  Write(R"(args = [{ name = "x", type = "f32", shape = [3, 4] },
                   { name = "y", type = "f32", shape = [4, 3], role = "out" }]
           pass = ["x"]
           variant.view.entry = "numpy:transpose"
           variant.copy.entry = "ops:f")",
        "def f(x): return x.T.copy()\n");
  Commit();
  Start();
  const v1::GetRunResponse run = Results(std::string("run") + kQuickly);
  EXPECT_NE(Warnings(Named(run.results(), "k/view"), v1::Warning::KIND_VIEW), "");
  EXPECT_EQ(Warnings(Named(run.results(), "k/copy"), v1::Warning::KIND_VIEW), "");
  Edit("ops.py", "x.T.copy()", "np.ones(2**50)");
  EXPECT_THAT(Outcomes()["copy"], StartsWith("skipped: It needs more than the device has"));
  EXPECT_THAT(Verdicts(Diff("run --check-only --against git:HEAD")),
              ElementsAre("k/copy broken", "k/view unchanged"));
}

TEST_F(Python, ATuningMustReachSomething) {
  Write(R"(
      source = "ops.py"
      variant.typo = { entry = "fixed", axes = { BLOCK_SIZE = [1] } }
      variant.kwargs = { entry = "forwards", axes = { BLOCK = [2] } }
      variant.key = { entry = "bare", axes = { N = [3] }, env.N = "{N}" }
      variant.setup = { entry = "fixed", axes = { M = [4] }, setup = "ops:inputs" })",
        R"(
def fixed(BLOCK=256): return 1
def forwards(**meta): assert meta == {"BLOCK": 2}
def bare(**meta): assert not meta
def inputs(M): return M
)");
  Start();
  auto outcomes = Outcomes();
  EXPECT_THAT(
      outcomes["typoBLOCK_SIZE=1"],
      StartsWith("compile_error: Nothing uses the tuning BLOCK_SIZE: ops:fixed(BLOCK=256)"));
  for (const char* used : {"kwargsBLOCK=2", "keyN=3", "setupM=4"})
    EXPECT_THAT(outcomes[used], StartsWith("ok"));
}

TEST_F(Python, ACheckIsGivenItsArgumentsByNameOrSaysHow) {
  Write(R"(
      source = "ops.py"
      reference = "one"
      variant.one.entry = "one"
      variant.named = { entry = "two", check = "named" }
      variant.placed = { entry = "two", check = "placed" })",
        R"(
def one(): return 1
def two(): return 2
def named(expected, actual): return (expected, actual) == (1, 2)
def placed(data, output): return False
)");
  Start();
  auto outcomes = Outcomes();
  EXPECT_EQ(outcomes["named"], "ok");
  EXPECT_THAT(outcomes["placed"], HasSubstr("given `actual` as data and `expected` as output"));
}

TEST_F(Python, PassedVariablesArriveButAreNeverShown) {
  Write("entry = 'ops:f'\nenv.OWN = 'suite'", R"(
import os
def f(): assert [os.environ[name] for name in ("A", "B", "OWN")] == ["se" + "cret=1", "", "suite"]
)");
  Start();
  SetClientEnvironment({"A=secret=1"});
  const Captured run = Client("run --check-only --env A --env B= --env OWN=x --format json");
  EXPECT_EQ(run.exit.code, 0) << run.out;
  EXPECT_THAT(run.out, AllOf(HasSubstr("--env passes on A, B, OWN."), Not(HasSubstr("secret"))));
  EXPECT_THAT(Client("export 1").out, AllOf(HasSubstr("ops.py"), Not(HasSubstr("secret"))));
  Client("run --check-only --env A --env B=");
  EXPECT_EQ(Client("diff 1 2 --remeasure --gate").exit.code, 0);
  EXPECT_THAT(As(NewToken("ada", "--role run"), "diff 1 2 --remeasure").err,
              HasSubstr("only tester may measure it again"));
  for (const auto& [flag, said] : std::map<std::string, std::string>{
           {"CUDA_VISIBLE_DEVICES=0", "sets CUDA_VISIBLE_DEVICES itself"},
           {"HOME=/", "sets HOME itself"},
           {"A-B=1", "no variable's name"},
           {"UNSET", "UNSET is not set here"}})
    EXPECT_THAT(Client("run --env " + flag).err, HasSubstr(said));
}

TEST_F(Python, ALongStepIsShownAsItGoes) {
  Write("entry = 'ops:f'", "import time\ndef f(): time.sleep(1000)\n");
  Start();
  Client("run --detach");
  Await([&] { return Results("show").run().progress().step() == "first call of default"; });
  Client("cancel 1");
  EXPECT_EQ(Results("show").run().progress().step(), "");
}

TEST_F(Python, MemoryIsTheAllocatorsPeak) {
  Write("entry = 'ops:f'\naxes = { n = [100000, 300000] }", "def f(n): return np.ones(n).sum()\n");
  Start();
  const v1::GetRunResponse run = Results("run --check-only");
  EXPECT_NEAR(Named(run.results().at(0).metrics(), "memory").value(), 800'000, 10'000);
  EXPECT_NEAR(Named(run.results().at(1).metrics(), "memory").value(), 2'400'000, 10'000);
  EXPECT_THAT(Statuses(Results("run --build-only")),
              ElementsAre("k/default/n=100000 skipped", "k/default/n=300000 skipped"));
}

}  // namespace
}  // namespace gpubench::e2e
