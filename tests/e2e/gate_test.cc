// Changes that must not pass a gate, from the edit to the exit code.
#include "tests/e2e/posts.h"

namespace gpubench::e2e {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class Gating : public Posts {
 protected:
  void SetUp() override {
    Posts::SetUp();
    Use("scale");
    Commit();
  }

  void AddToFast(const std::string& line) {
    Edit("gpubench.toml", "[kernel.k.variant.fast]", "[kernel.k.variant.fast]\n" + line);
  }

  static std::string Paired(const std::string& flags) {
    return "run --against git:HEAD --check-only " + flags;
  }
  int ExitOf(const std::string& line) { return Client(line).exit.code; }
};

TEST_F(Gating, ALooserToleranceCountsOnlyIfTheCaseNeedsIt) {
  AddToFast("tolerance = { rtol = 0.2 }");
  Captured report = Client(Paired("--strict"));
  EXPECT_EQ(report.exit.code, 0);
  EXPECT_THAT(report.out, HasSubstr("passes under either"));

  Edit("fast.cc", "SCALE", "1.1f * SCALE");
  report =
      Client(Paired("--fail-on terms,outputs --output junit=j --output markdown=m --output html=h "
                    "--output csv=c --output json=s"));
  EXPECT_EQ(report.exit.code, 1);
  for (const std::string& text :
       {report.out, ReadFile(work() / "j"), ReadFile(work() / "m"), ReadFile(work() / "h"),
        ReadFile(work() / "c"), ReadFile(work() / "s")})
    EXPECT_THAT(text, HasSubstr("args.y.tolerance was the default, and is rtol 0.2 now"));
  EXPECT_THAT(ReadFile(work() / "j"), HasSubstr(R"(<failure type="inconclusive")"));
  EXPECT_THAT(ReadFile(work() / "h"), HasSubstr("The gate failed: 1 case with other terms."));
  EXPECT_EQ(ExitOf("show --gate"), 0);
}

TEST_F(Gating, EveryTermIsNamed) {
  const std::string suite = ReadFile(work() / "gpubench.toml");
  for (const auto& [from, to, said] : std::vector<std::array<std::string, 3>>{
           {R"(shape = ["n"] })", R"(shape = ["n", 2] })",
            "args.x was f32[64] in, and is f32[64, 2] in"},
           {R"(shape = ["n"] })", R"(shape = ["n"], init = { each = "i % 3" } })",
            "args.x.init was normal, and is i % 3"},
           {R"(role = "out")", R"(role = "out", check = false)",
            "args.y.check was true, and is false"},
           {R"(reference = "naive")", R"(reference = "fast")", "reference was naive, and is fast"},
           {R"(entry = "fast")", "entry = \"fast\"\ntimed = false", "timed was true, and is false"},
           {R"(entry = "fast")", "entry = \"fast\"\ntimer = \"wall\"",
            "timer was device, and is wall"}}) {
    Edit("gpubench.toml", from, to);
    const v1::DiffRunsResponse diff = Diff(Paired("--variant fast --fail-on terms"));
    EXPECT_THAT(Warnings(diff.cases(0), v1::Warning::KIND_TERMS), HasSubstr(said));
    EXPECT_FALSE(diff.summary().gate().passed()) << said;
    WriteFile(work() / "gpubench.toml", suite);
  }
}

TEST_F(Gating, ScratchIsNoTermButCanBeGatedOn) {
  AddToFast(R"(args = [{ name = "room", type = "f32", shape = [4096], role = "scratch" }])"
            "\n"
            R"(pass = ["x", "y", "len"])");
  EXPECT_EQ(ExitOf(Paired("--strict")), 0);
  EXPECT_THAT(Verdicts(Diff("show --fail-on memory")), Contains("k/fast/n=64 regressed"));
}

TEST_F(Gating, AReferenceThatSharesTheBugVouchesForNothing) {
  Do("run --check-only --variant fast");
  Edit("scale.h", "2", "3");
  Do("run --check-only --variant fast");
  EXPECT_THAT(Client("diff previous --fail-on outputs").err,
              HasSubstr("1 case with other outputs"));
  EXPECT_THAT(Client(Paired("--variant fast --fail-on outputs")).err,
              HasSubstr("1 case with other outputs"));
}

TEST_F(Gating, AReferenceThatWasNotSelectedCanBreak) {
  Edit("naive.cc", "void", "junk");
  EXPECT_THAT(Verdicts(Diff(Paired("--variant fast"))), Contains("k/naive/n=64 broken"));
  EXPECT_EQ(ExitOf("show --gate --output html=h"), 1);
  EXPECT_EQ(ExitOf("run --against git:HEAD --build-only --variant fast --gate"), 1);
}

TEST_F(Gating, ACaseThatCannotLaunchIsBrokenAndOneThatIsDisabledIsRemoved) {
  const std::string suite = ReadFile(work() / "gpubench.toml");
  for (const char* launch : {"block = [2048]", "block = [0]"}) {
    Edit("gpubench.toml", "block = [64]", launch);
    EXPECT_THAT(Verdicts(Diff(Paired(""))), Contains("k/threads/n=64 broken"));
    WriteFile(work() / "gpubench.toml", suite);
  }
  for (const char* choice :
       {R"(disabled = "later")", R"(requires = "sm_90")", R"(where = "n > 64")"}) {
    AddToFast(choice);
    EXPECT_EQ(ExitOf(Paired("--fail-on terms,outputs")), 0) << choice;
    EXPECT_THAT(Client("show --strict").err, HasSubstr("1 case removed")) << choice;
    WriteFile(work() / "gpubench.toml", suite);
  }
}

TEST_F(Gating, AShardWhoseCommandSharesNoCaseFails) {
  WriteFile(work() / "gpubench.toml", "[kernel.k]\nkind = 'command'\nrun = ['cat', 'r.csv']\n");
  Post({"old,1,ms"});
  Commit();
  Post({"new,10,ms"});
  EXPECT_THAT(Client(Paired("--gate --shard 1/2")).err, HasSubstr("no case in common"));
  EXPECT_EQ(ExitOf(Paired("--gate --shard 2/2")), 0);
}

TEST_F(Gating, ACommandThatIsDisabledHasRemovedItsCases) {
  const std::string suite =
      "[kernel.k]\nkind = 'command'\nrun = ['cat', 'r.csv']\nvariant.a = "
      "{}\n[kernel.k.variant.b]\n";
  WriteFile(work() / "gpubench.toml", suite);
  Post({"x,1,ms"});
  Commit();
  WriteFile(work() / "gpubench.toml", suite + "disabled = 'later'");
  EXPECT_THAT(Client(Paired("--strict")).err, HasSubstr("1 case removed"));
}

TEST_F(Gating, AShardNeedNotHaveTheSignalThatIsNamed) {
  WriteFile(work() / "gpubench.toml", ReadFile(work() / "gpubench.toml") + R"toml(
      [kernel.other]
      kind = "host"
      source = "other.cc"
      entry = "f"
      args = [{ name = "y", type = "i32", shape = [1], role = "out" }]
      signals.top = "max(y)")toml");
  WriteFile(work() / "other.cc", "void f(int* y) { y[0] = 1; }");
  Commit();
  EXPECT_EQ(ExitOf(Paired("--fail-on top --shard 1/2")), 0);
  EXPECT_EQ(ExitOf(Paired("--fail-on tops --shard 1/2")), 2);
  Edit("other.cc", "1", "2");
  EXPECT_EQ(ExitOf(Paired("--fail-on top --shard 2/2")), 1);
}

TEST_F(Gating, WhatCannotBeComparedIsRefusedBeforeAnythingRuns) {
  Do(Post({"a,1,ms"}) + " --device other");
  EXPECT_EQ(ExitOf("run --against 1"), 2);
  EXPECT_THAT(Client(Paired("--fail-on spils")).err, HasSubstr(R"(Did you mean "spills"?)"));
  EXPECT_EQ(ExitOf("post r.csv --device other --against 1 --fail-on tyme"), 2);
  EXPECT_THAT(RunIds(), ElementsAre(1));
}

TEST_F(Gating, AnEarlierRunOfTheBranchServesWhereTheBaselineHasNoResult) {
  std::filesystem::remove_all(work() / ".git");
  Do(Post({"a,1,ms", "b,1,ms"}) + " --branch main --commit aaaa0001");
  Do(Post({"a,1,ms"}) + " --branch main --commit aaaa0002");
  const std::string flags = " --branch topic --against 2 --gate";
  const v1::DiffRunsResponse diff = Diff(Post({"a,1,ms", "b,3,ms", "c,1,ms"}) + flags);
  EXPECT_THAT(Verdicts(diff), ElementsAre("b regressed", "a unchanged", "c added"));
  EXPECT_THAT(Warnings(diff.cases(0), v1::Warning::KIND_CONDITIONS),
              HasSubstr("its result in run 1"));

  Do(PostGoogle({R"("name": "b", "error_occurred": true, "error_message": "no")"}) +
     " --branch main --commit aaaa0003");
  EXPECT_THAT(Verdicts(Diff(Post({"b,3,ms"}) + " --branch topic --against 4")),
              ElementsAre("b regressed"));
  EXPECT_THAT(Verdicts(Diff(Post({"b,1,ms"}) + " --branch topic --against 4")),
              ElementsAre("b fixed"));
}

}  // namespace
}  // namespace gpubench::e2e
