// Reading and planning variants of the `python` kind.
#include "tests/server/suite/project.h"

namespace gpubench::suite {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Lines that follow belong to its variant "py".
const std::string kMixed = kKernel + R"(axes = { n = [4] }
args = [{ name = "x", type = "f32", shape = ["n"] }, { name = "y", type = "f32", shape = ["n"], role = "out" }]
setup = "ns::init"
tags = "all"
variant.cuda = {}
[kernel.k.variant.py]
kind = "python"
)";

Case PythonCase(const std::string& keys) {
  return Project(kMixed + keys, {{"src/ops.py", ""}}).Planned().groups.at(0).cases.at(1);
}

TEST(PythonKind, LeavesTheKernelsDefaultsForCudaAlone) {
  const Case made = PythonCase("entry = 'ops:f{n}'\npass = ['x', 'n']");
  EXPECT_TRUE(made.Is<PythonKind>());
  EXPECT_EQ(made.program.calls(0).name(), "ops:f4");
  EXPECT_EQ(made.program.calls(0).arguments_size(), 1);
  EXPECT_TRUE(made.program.python().axes(0).passed());
  EXPECT_EQ(made.program.setup().name(), "");
  EXPECT_EQ(made.program.timer(), v1::TIMER_DEVICE);
}

TEST(PythonKind, ASourceGivesTheModuleAndItsFolder) {
  const Case made = PythonCase("source = 'src/ops.py'\nentry = 'f'");
  EXPECT_EQ(made.program.calls(0).name(), "ops:f");
  EXPECT_EQ(made.program.setup().name(), "");
  EXPECT_THAT(std::get<PythonKind>(made.kind).interpreter->request.include(),
              ElementsAre("src", "."));
}

TEST(PythonKind, JaxIsPassedNoOutputAndIsOnTheWallClock) {
  const Case made = PythonCase("entry = 'ops:f'\nframework = 'jax'");
  EXPECT_EQ(made.program.calls(0).arguments_size(), 1);
  EXPECT_EQ(made.program.timer(), v1::TIMER_WALL);
}

TEST(PythonKind, TheRunsTimerServesJaxButNothingThatNeedsTheWallClock) {
  for (const auto& [keys, timer] :
       std::map<std::string, v1::Timer>{{"framework = 'jax'", v1::TIMER_KERNEL},
                                        {"timer = 'device'", v1::TIMER_KERNEL},
                                        {"timer = 'wall'", v1::TIMER_WALL},
                                        {"framework = 'numpy'", v1::TIMER_WALL}}) {
    Project project("[kernel.k]\nkind = 'python'\nentry = 'ops:f'\n" + keys, {{"ops.py", ""}});
    project.target.timer = v1::TIMER_KERNEL;
    EXPECT_EQ(project.First().program.timer(), timer) << keys;
  }
}

TEST(PythonKind, MistakesAreRefusedWithTheirLine) {
  for (const auto& [keys, message] : std::map<std::string, std::string>{
           {"entry = 'softmax'", R"(:13: kernel.k.variant.py.entry: expected "module:function")"},
           {"entry = 'ops.py:f'", R"(expected "module:function")"},
           {"entry = 'a:f'\nframework = 'pytorch'", "torch"},
           {"entry = 'a:f'\nblock = 32", "has no effect"},
           {"entry = 'a:f'\nsource = 'k.cu'", "expected a .py file"},
           {"entry = 'a:f'\nsource = 'ops.py'", "ops.py"},
           {"entry = 'a:f'\noutputs = { z = 'z' }", R"(output "z")"},
           {"entry = 'a:f'\nframework = 'jax'\npass = ['y']", "JAX cannot write"},
           {"entry = 'a:f'\nframework = 'jax'\ntimer = 'device'", "streams of its own"},
           {"entry = 'a:f'\nenvironment = '/bin/sh'", "operator lists"},
           {"entry = 'a:f'\nenv = { CUDA_VISIBLE_DEVICES = '1' }", "the daemon sets this"},
           {"entry = 'a:f'\ncheck = 'a:{m}'", R"(name "m")"},
           {"entry = 'a:f'\naxes = { t = [1, 2, 3, 4, 5, 6, 7, 8, 9] }\nenv = { T = '{t}' }",
            "needs 9 Python processes"}}) {
    EXPECT_THAT(Project(kMixed + keys).Refusal(), HasSubstr(message)) << keys;
  }
  EXPECT_THAT(Project(kKernel + "check = 'a:f'").Refusal(), HasSubstr(R"(kind = "python")"));
  EXPECT_THAT(Project(kKernel + "framework = 'jax'\nvariant.a = {}").Refusal(),
              HasSubstr(R"(kind = "python")"));
}

TEST(OnRequest, TakesItsOwnTagOrItsVeryName) {
  const Project project(kMixed + "entry = 'a:f'\ntags = 'peer'\non_request = true");
  for (const char* selection : {"", "tags: 'all'", "variants: '*'"})
    EXPECT_THAT(project.Cases(selection), ElementsAre("k/cuda/n=4")) << selection;
  for (const char* selection : {"tags: 'peer'", "variants: 'py'"})
    EXPECT_THAT(project.Cases(selection), ElementsAre("k/py/n=4")) << selection;
  EXPECT_THAT(project.Cases("tags: '*'"), ElementsAre("k/cuda/n=4", "k/py/n=4"));
}

}  // namespace
}  // namespace gpubench::suite
