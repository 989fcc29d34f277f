// Python variants that load native code, which each side has to build for itself.
#include "tests/e2e/python.h"

namespace gpubench::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

// ops.f returns what op.c does, through an op.so that git ignores.
class PythonNative : public Python {
 protected:
  void SetUp() override {
    NoSandbox();
    Write("entry = 'ops:f'\naxes = { n = [1, 2] }\n", R"(
import ctypes
library = ctypes.CDLL("./op.so")
def f(n): return library.work()
)");
    Edit("gpubench.toml", "[kernel.k]", "files = ['*.py', '*.c', '*.so', '*.sh']\n[kernel.k]");
    WriteFile(work() / ".gitignore", "*.so");
    WriteFile(work() / "op.c", "int work(void) { return 2; }");
    // As make would, it builds only what looks out of date.
    WriteFile(work() / "make.sh",
              fmt::format("echo >>{}\n[ op.so -nt op.c ] || cc -shared -fPIC op.c -o op.so",
                          (folder() / "builds").string()));
  }

  void ChangeAndBuildByHand() {
    Edit("op.c", "2", "3");
    ASSERT_TRUE(
        Capture({.argv = {"cc", "-shared", "-fPIC", "op.c", "-o", "op.so"}, .directory = work()})
            .exit.ok());
  }
  void AddBuild(const std::string& build = "['sh', 'make.sh']") {
    Edit("gpubench.toml", "entry =", "build = " + build + "\nentry =");
  }
  v1::DiffRunsResponse Paired() {
    return Diff("run --check-only --against git:HEAD --fail-on outputs");
  }
};

TEST_F(PythonNative, ALibraryThatBothSidesShareIsRefusedOnceItsSourceChanges) {
  Start();
  Commit();
  ChangeAndBuildByHand();
  const auto is_refused =
      HasSubstr("Both sides would load the same op.so, although op.c has changed");
  EXPECT_THAT(Paired().cases(0).message(), is_refused);
  EXPECT_EQ(Client("show --gate").exit.code, 1);

  // Only git knows of a source that is none of the suite's files.
  Edit("gpubench.toml", "'*.c', ", "");
  Git({"commit", "-m", "Less", "gpubench.toml"});
  EXPECT_THAT(Paired().cases(0).message(), is_refused);
  AddBuild("[]");
  EXPECT_TRUE(Paired().summary().gate().passed());
}

TEST_F(PythonNative, ALibraryInTheCheckoutIsRefusedToo) {
  Edit("ops.py", "./op.so", work() / "op.so");
  Edit("gpubench.toml", "'*.so', ", "");
  Commit();
  ChangeAndBuildByHand();
  // Only a private daemon knows where the caller's checkout is.
  SetClientEnvironment(
      {"PATH=" + std::filesystem::path(kSystemPython).parent_path().string() + ":/usr/bin:/bin"});
  EXPECT_THAT(Paired().cases(0).message(), HasSubstr("Both sides would load the same /"));
  Client("stop");
}

TEST_F(PythonNative, ABaselineWithoutTheBuildGetsTodays) {
  Start();
  Commit();
  ChangeAndBuildByHand();
  AddBuild();
  EXPECT_THAT(Paired().summary().gate().reasons(), ElementsAre("2 cases with other outputs"));
}

TEST_F(PythonNative, AnotherVariantsBuildExcusesNoSharedLibrary) {
  Start();
  WriteFile(work() / "gpubench.toml", ReadFile(work() / "gpubench.toml") +
                                          "[kernel.other]\nkind = 'python'\nframework = "
                                          "'numpy'\nentry = 'os:getcwd'\nbuild = ['true']");
  Commit();
  ChangeAndBuildByHand();
  EXPECT_THAT(Verdicts(Paired()), testing::Contains("k/default/n=1 broken"));
}

TEST_F(PythonNative, NeitherAHeaderNorAnObjectFileGoesUnnoticed) {
  Start();
  AddBuild();
  Edit("gpubench.toml", "'*.so', ", "'*.h', 'op.*', ");
  WriteFile(work() / ".gitignore", "*.o");
  WriteFile(work() / "op.h", "#define N 2");
  WriteFile(work() / "op.c", "#include \"op.h\"\nint work(void) { return N; }");
  WriteFile(work() / "make.sh", "[ op.o -nt op.c ] || cc -c -fPIC op.c; cc -shared op.o -o op.so");
  Commit();
  EXPECT_TRUE(Paired().summary().gate().passed());
  Edit("op.h", "2", "3");
  EXPECT_THAT(Paired().summary().gate().reasons(), ElementsAre("2 cases with other outputs"));
  ASSERT_TRUE(Capture({.argv = {"cc", "-c", "-fPIC", "op.c"}, .directory = work()}).exit.ok());
  EXPECT_THAT(Paired().summary().gate().reasons(), ElementsAre("2 cases with other outputs"));
}

TEST_F(PythonNative, EachSideIsBuiltOnceARunFromItsOwnSources) {
  Start();
  AddBuild();
  Commit();
  ChangeAndBuildByHand();
  const v1::DiffRunsResponse diff = Paired();
  EXPECT_THAT(Warnings(diff.cases(0), v1::Warning::KIND_OUTPUTS_DIFFER),
              AllOf(HasSubstr("is 3"), HasSubstr("2")));
  EXPECT_FALSE(diff.summary().gate().passed());
  EXPECT_EQ(ReadFile(folder() / "builds").size(), 2);
  Edit("op.c", "3", "2");
  EXPECT_TRUE(Paired().summary().gate().passed());
  EXPECT_EQ(ReadFile(folder() / "builds").size(), 4);
}

TEST_F(PythonNative, ABuildThatFailsIsACompileErrorButOneThatIsKilledFailsTheRun) {
  Start();
  AddBuild();
  Edit("gpubench.toml", "'*.so', ", "");
  Edit("op.c", "2", "missing");
  const v1::GetRunResponse run = Results("run --check-only");
  EXPECT_THAT(Statuses(run),
              ElementsAre("k/default/n=1 compile_error", "k/default/n=2 compile_error"));
  EXPECT_THAT(run.results(0).message(),
              AllOf(HasSubstr("`sh make.sh` ended"), HasSubstr("missing")));
  EXPECT_EQ(ReadFile(folder() / "builds").size(), 1);
  WriteFile(work() / "make.sh", "kill -9 $$");
  EXPECT_EQ(Client("run --check-only").exit.code, 3);
}

TEST_F(PythonNative, ASideKeepsItsPathAndTimeStampsButNothingThatItsCodeWrote) {
  Start();
  Write("entry = 'ops:f'", R"(
import os
os.mkdir("out")
print(os.getcwd(), os.stat(__file__).st_mtime_ns, os.environ["TORCH_EXTENSIONS_DIR"])
def f(): return 1
)");
  const auto log = [&] {
    EXPECT_EQ(Client("run --check-only").exit.code, 0);
    return Results("show --logs").results(0).log();
  };
  const std::string first = log();
  EXPECT_THAT(first, HasSubstr("extensions"));
  EXPECT_EQ(log(), first);
}

}  // namespace
}  // namespace gpubench::e2e
