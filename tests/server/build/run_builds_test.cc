#include "tests/server/build/fake_compilers.h"

namespace gpubench::build {
namespace {

class Builds : public testing::Test {
 protected:
  std::vector<Built> Finish(const std::vector<Case>& cases, const std::string& owner = "ada") {
    const auto run = Parse<v1::Run>("owner: '" + owner + "'");
    const Group group{.cases = cases};
    return RunBuilds(
               compilers.queue, run, {&group, 1}, {}, [](auto&) {}, stop.get_token())
        .Finish(group);
  }

  FakeCompilers compilers;
  std::stop_source stop;
  const Case one = CompiledCase("k/one", "one.cu");
};

TEST_F(Builds, ABuildIsMadeOnceUntilTheToolchainChanges) {
  const std::vector<Built> first = Finish({one, one});
  EXPECT_TRUE(compilers.queue.Artifact(first[1].artifact).has_value());
  EXPECT_EQ(Finish({one})[0].artifact, first[0].artifact);
  EXPECT_EQ(compilers.calls, 1);
  compilers.toolchain = "second";
  EXPECT_NE(Finish({one})[0].artifact, first[0].artifact);
}

TEST_F(Builds, AnErrorIsNeverCached) {
  compilers.change = [](auto&, pool::Outcome& outcome) {
    outcome.reply.mutable_build()->set_outcome(wire::BuildResult::OUTCOME_COMPILE_ERROR);
  };
  EXPECT_EQ(Finish({one})[0].status, v1::CASE_STATUS_COMPILE_ERROR);
  compilers.change = [](auto&, auto&) {};
  EXPECT_EQ(Finish({one})[0].status, v1::CASE_STATUS_OK);
}

TEST_F(Builds, ADamagedCacheFileIsBuiltAgain) {
  WriteFile(compilers.data.path() / "builds" / Finish({one})[0].artifact, std::string(100, 'x'));
  EXPECT_EQ(Finish({one})[0].status, v1::CASE_STATUS_OK);
  EXPECT_EQ(compilers.calls, 2);
}

TEST_F(Builds, AVariantThatTimesOutIsNotCompiledForItsOtherShapes) {
  compilers.change = [](auto&, pool::Outcome& outcome) {
    outcome.end = pool::Outcome::End::kTimedOut;
  };
  EXPECT_EQ(Finish({one, CompiledCase("k/one/n=2", "two.cu")})[1].status,
            v1::CASE_STATUS_TIMED_OUT);
  EXPECT_EQ(compilers.calls, 1);
}

TEST_F(Builds, ACachedSlowBuildIsTimedAgainBeforeItFailsAGate) {
  compilers.change = [](auto&, pool::Outcome& outcome) {
    outcome.reply.mutable_build()->set_seconds(9);
  };
  Finish({one});
  compilers.change = [](auto&, auto&) {};
  Case baseline = CompiledCase("k/one", "old.cu");
  baseline.side = v1::SIDE_BASELINE;
  EXPECT_EQ(Finish({one, baseline})[0].result.seconds(), 1);
}

TEST_F(Builds, TheDaemonsOwnFaultAndACancellationAreNoCasesStatus) {
  compilers.change = [](auto&, auto&) {
    throw Error(Code::kInternal, "No process can be started.");
  };
  EXPECT_EQ(ErrorOf([&] { Finish({one}); }), "No process can be started.");
  stop.request_stop();
  EXPECT_EQ(ErrorOf([&] { Finish({one}); }), "Cancelled.");
}

TEST_F(Builds, AFolderServesOneUserAndOneRunAtATime) {
  for (const Case& item : {Case{.kind = PythonKind{std::make_shared<Interpreter>()}},
                           Case{.kind = CommandKind{std::make_shared<OwnProgram>()}}}) {
    const std::filesystem::path own = Finish({item})[0].folder;
    EXPECT_NE(Finish({item}, "bob")[0].folder, own);
    const std::vector<Built> in_use = Finish({item});
    EXPECT_EQ(in_use[0].folder, own);
    EXPECT_NE(Finish({item})[0].folder, own);
  }
}

}  // namespace
}  // namespace gpubench::build
