// The key `problem`, with files that are laid out as KernelBench's and GPU MODE's are.
#include "tests/e2e/python.h"

namespace gpubench::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

TEST_F(PythonFrameworks, TheKeysOfTheSecondReleaseAreHonoured) {
  std::filesystem::copy(
      GPUBENCH_SOURCE_DIR "/tests/compat/v2/suite", work(),
      std::filesystem::copy_options::overwrite_existing | std::filesystem::copy_options::recursive);
  EXPECT_THAT(
      Statuses(Results("run --check-only")),
      ElementsAre("layout/default ok", "layout-bwd/default ok", "scale/reference/width=3 ok",
                  "scale/mine/width=3 ok", "mapped/default skipped"));
  EXPECT_THAT(Client("run scale --dry-run --size full").out, HasSubstr("scale/mine\n"));
  Edit("ops.py", "self.by * x", "self.by + x");
  EXPECT_THAT(Outcomes("scale --check-only")["mine"], StartsWith("wrong_result: result["));
  Edit("gpubench.toml", "width = [3]", "wide = [3]");
  EXPECT_THAT(Outcomes("scale --check-only")["mine"],
              HasSubstr("sets no wide. It sets height, width, shape"));
}

TEST_F(PythonFrameworks, ATaskGivesTheShapesAndJudgesOnInputsOfItsOwn) {
  WriteFile(work() / "gpubench.toml", R"(
      [kernel.k]
      problem = "set/twice/task.yml"
      variant.right.source = "right/submission.py"
      variant.cheats.source = "cheats.py")");
  WriteFile(work() / "set/twice/task.yml", R"(
files:
  - {"name": "submission.py", "source": "@SUBMISSION@"}
  - {"name": "utils.py", "source": "../utils.py"}
tests:
  - {"sizes": [2, 3], "seed": 1}
  - {"sizes": [2, 3], "seed": 2}
  - {sizes: [4], odd: True, seed: 3}
benchmarks:
  - {"sizes": [4096], "seed": 4}
)");
  WriteFile(work() / "set/utils.py", "FACTOR = 2");
  WriteFile(work() / "set/twice/submission.py", "raise Exception('This is only their template.')");
  WriteFile(work() / "set/twice/reference.py", R"(
import torch, utils
def generate_input(sizes, seed, odd=None):
    assert (sizes, odd) in [([2, 3], None), ([4], True)]
    return torch.rand(sizes, device="cuda", generator=torch.Generator(device="cuda").manual_seed(seed))
def ref_kernel(data): return data * utils.FACTOR
def check_implementation(data, output): return torch.equal(ref_kernel(data), output), "It differs."
)");
  WriteFile(work() / "right/submission.py", "def custom_kernel(data): return data + data");
  WriteFile(work() / "cheats.py", "def custom_kernel(data): return data.zero_()");
  const v1::GetRunResponse run = Results("run --check-only");
  EXPECT_THAT(
      Statuses(run),
      ElementsAre("k/reference/sizes=list2x3 ok", "k/right/sizes=list2x3 ok",
                  "k/cheats/sizes=list2x3 wrong_result", "k/reference/odd=true,sizes=list4 ok",
                  "k/right/odd=true,sizes=list4 ok", "k/cheats/odd=true,sizes=list4 wrong_result"));
  EXPECT_THAT(run.results(2).message(), HasSubstr("It differs."));
  EXPECT_THAT(Client("run --dry-run --size full").out, HasSubstr("k/right/sizes=list4096"));
  WriteFile(work() / "set/twice/task.yml", "benchmarks: [");
  EXPECT_THAT(Client("run").err,
              AllOf(HasSubstr("gpubench.toml:3"), HasSubstr("no task of GPU MODE's")));
}

}  // namespace
}  // namespace gpubench::e2e
