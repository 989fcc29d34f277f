// The real program, against a daemon whose answers are scripted.
#include <fcntl.h>

#include <csignal>
#include <future>

#include "client/format/text.h"
#include "proto/common/digest.h"
#include "proto/common/process.h"
#include "tests/client/scripted_daemon.h"
#include "tests/support.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::StartsWith;

class CommandLine : public testing::Test {
 protected:
  // The arguments are the words of `line`.
  Command Gpubench(const std::string& line) const {
    Command command = {.argv = Split(line, ' '),
                       .directory = here_,
                       .environment = {"GPUBENCH_SERVER=" + server_.address(),
                                       "GPUBENCH_HOME=" + (here_ / "home").string()}};
    command.argv.insert(command.argv.begin(), GPUBENCH_BIN_DIR "/gpubench");
    return command;
  }

  Captured Run(const std::string& line) const { return Capture(Gpubench(line)); }

  void EndRunsAs(const std::string& run) {
    server_.watch = [run](const v1::WatchRunRequest&, ScriptedDaemon::Updates& updates) {
      updates.Write(Parse<v1::WatchRunResponse>(
          "run { id: 5 state: RUN_STATE_QUEUED progress { total: 1 queue_position: 2 } }"));
      updates.Write(Parse<v1::WatchRunResponse>("run { id: 5 " + run + " }"));
      return grpc::Status::OK;
    };
  }

  TempDir scratch_;
  fs::path here_ = scratch_.path();
  ScriptedDaemon server_{here_ / "socket"};
};

TEST_F(CommandLine, EveryFlagOfRunReachesTheSpec) {
  v1::RunSpec spec;
  server_.submit = [&](auto&, const v1::SubmitRunRequest& request) {
    spec = request.spec();
    return grpc::Status::OK;
  };
  WriteFile(here_ / "list.txt", "d\n");
  const Captured run = Run(
      "run a,b* --variant v,w --variant x c --kernels-file list.txt --tag t --axis n=1,2 --axis "
      "m=f32 "
      "--axis n=3 --max-shapes 2 --max-tunings 3 --shard 1/4 --device h100 --size full --mode warm "
      "--max-time 500ms --precision 25% --seed 18446744073709551615 --build-only --arch sm_90a "
      "--detach");
  EXPECT_EQ(run.out, "5\n") << run.err;
  const auto expected = Parse<v1::RunSpec>(R"(
    selection { kernels: ["a", "b*", "c"] kernel_list { name: "list.txt" content: "d\n" }
                variants: ["v", "w", "x"] tags: "t" axes { name: "n" values: ["1", "2", "3"] }
                axes { name: "m" values: "f32" } max_shapes: 2 max_tunings: 3
                shard { index: 1 count: 4 } }
    config { device: "h100" size: SIZE_FULL mode: MODE_WARM goal: GOAL_BUILD max_seconds: 0.5
             precision: 0.25 seed: 18446744073709551615 arch: "sm_90a" })");
  EXPECT_EQ(spec.DebugString(), expected.DebugString());
}

TEST_F(CommandLine, WrongInputExitsWithTwoAndSubmitsNothing) {
  server_.submit = [](auto&, const auto&) {
    ADD_FAILURE() << "A run was submitted.";
    return grpc::Status::CANCELLED;
  };
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"rnu", "rnu"},
      {"run --shard 5/4", "--shard: \"5\" will not do"},
      {"run --axis n", "is not NAME=VALUE"},
      {"run --axis n=1,m=2", "names several axes"},
      {"run --max-shapes -1", "whole number from 1"},
      {"run --max-time 2", "not a duration"},
      {"run --mode hot", "Choose cold or warm"},
      {"run --check-only --build-only", "excludes"},
      {"run --arch sm_90", "Add --build-only"},
      {"run --kernels-file none", "Cannot read none"},
      {"run --format xml", "Choose table, csv, json, markdown, junit or html"},
      {"runs --output junit=a", "Only results and diffs have JUnit"},
      {"run --dry-run --format junit", "JUnit and HTML need results"},
      {"run --gate", "need a baseline"},
      {"run --threshold 0%", "need a baseline"},
      {"run --against latest --detach --strict", "to `gpubench watch`"},
      {"run --against git:HEAD", "needs a suite in a git repository"},
      {"diff git:HEAD", "`gpubench diff git:HEAD --remeasure`"},
      {"watch --against merge-base:main", "has to be measured"},
      {"diff previous --max-time 2s", "Add --remeasure"},
      {"show --logs --gate", "no place for --logs"},
      {"baseline", "remove"},
      {"baseline set", "NAME is required. See `gpubench baseline set --help`"},
      {"run --output csv=no/such.csv", "Cannot write"},
      {"run --output csv=a --output json=a", "named twice"},
      {"run -s none", "There is no none"},
      {"run \xff", "\"\\xff\" is not UTF-8"},
      {"run --server lab", "HOST:PORT"},
      {"diff", "BASE is required"},
      {"diff previous --threshold 2", "not a percentage"}};
  for (const auto& [line, message] : mistakes) {
    const Captured run = Run(line);
    EXPECT_EQ(run.exit.code, 2) << line;
    EXPECT_THAT(run.err, HasSubstr(message));
    EXPECT_EQ(run.out, "") << line;
  }
}

TEST_F(CommandLine, OnlyAFinishedRunWithNoFailureIsSuccess) {
  for (const auto& [run, code] : std::vector<std::pair<std::string, int>>{
           {"state: RUN_STATE_FINISHED progress { done: 1 skipped: 1 }", 0},
           {"state: RUN_STATE_FINISHED progress { done: 1 failed: 1 }", 1},
           {"state: RUN_STATE_CANCELLED", 1},
           {"state: RUN_STATE_FAILED", 3}}) {
    EndRunsAs(run);
    EXPECT_EQ(Run("run").exit.code, code) << run;
    EXPECT_EQ(Run("watch").exit.code, code) << run;
  }
  EXPECT_EQ(Run("run --server unix:" + (here_ / "nobody").string()).exit.code, 3);
}

TEST_F(CommandLine, ResultsGoToStdoutAndFilesAndProgressToStderr) {
  EndRunsAs("state: RUN_STATE_FINISHED");
  const Captured run = Run("run -s builtin --format csv --output json=a.json --output table=a.txt");
  EXPECT_EQ(run.out, "run,case,status,metric,unit,value,low,high,note,kernel,variant\n");
  EXPECT_EQ(run.err, "Run 5 has 1 case.\n[0/1] place 2 in the queue\n");
  EXPECT_THAT(ReadFile(here_ / "a.json"), HasSubstr(R"("state": "RUN_STATE_FINISHED")"));
  EXPECT_THAT(ReadFile(here_ / "a.txt"), StartsWith("Run 5"));

  const Fd read_only(::open("/dev/null", O_RDONLY));
  Command unwritable = Gpubench("run");
  unwritable.out = read_only.get();
  EXPECT_EQ(Child(unwritable).Wait().code, 3);
}

TEST_F(CommandLine, CtrlCCancelsTheRun) {
  std::promise<void> watching;
  std::promise<std::string> cancelled;
  const std::shared_future<std::string> ref = cancelled.get_future();
  server_.cancel = [&](const v1::CancelRunRequest& request) {
    cancelled.set_value(request.run().ref());
    return grpc::Status::OK;
  };
  server_.watch = [&](const v1::WatchRunRequest&, ScriptedDaemon::Updates& updates) {
    watching.set_value();
    ref.wait();
    updates.Write(Parse<v1::WatchRunResponse>("run { id: 5 state: RUN_STATE_CANCELLED }"));
    return grpc::Status::OK;
  };
  Child run(Gpubench("run --output table=partial.txt"));
  watching.get_future().wait();
  run.Signal(SIGINT);
  EXPECT_EQ(run.Wait().signal, SIGINT);
  EXPECT_EQ(ref.get(), "5");
  EXPECT_THAT(ReadFile(here_ / "partial.txt"), HasSubstr("The run is cancelled"));
}

TEST_F(CommandLine, AFailedGateCountsOnlyWhenAskedFor) {
  std::string request;
  server_.diff = [&](const v1::DiffRunsRequest& received) {
    request = TextOf(received);
    return Parse<v1::DiffRunsResponse>("summary { gate { reasons: '1 case regressed' } }");
  };
  EXPECT_EQ(Run("diff previous").exit.code, 0);
  EXPECT_EQ(Run("diff previous --gate").exit.code, 1);
  const Captured strict =
      Run("diff 1 latest --strict --force --threshold 25% --allow-missing-baseline --project p");
  EXPECT_EQ(strict.exit.code, 1);
  EXPECT_EQ(strict.err, "The gate failed: 1 case regressed.\n");
  EXPECT_EQ(request, R"(baseline: "1" current { ref: "latest" project: "p" } threshold: 0.25 )"
                     "strict: true force: true allow_missing_baseline: true");
}

// Runs that have a baseline, and one case that fails on both sides.
class Paired : public CommandLine {
 protected:
  Paired() {
    EndRunsAs("state: RUN_STATE_FINISHED baseline { ref: 'x' } progress { failed: 1 }");
    server_.submit = [&](auto&, const v1::SubmitRunRequest& request) {
      spec_ = request.spec();
      return grpc::Status::OK;
    };
    server_.diff = [&](const v1::DiffRunsRequest& request) {
      asked_ = TextOf(request);
      auto diff = Parse<v1::DiffRunsResponse>(
          "cases { name: 'k/slow' } cases { name: 'k/fast' best: true }");
      diff.mutable_summary()->mutable_gate()->set_passed(!request.strict());
      return diff;
    };
  }

  v1::RunSpec spec_;
  std::string asked_;
};

TEST_F(Paired, TheBaselineGoesWithTheRunAndTheGateDecidesTheExitCode) {
  const Captured run = Run("run --against latest --threshold 25% --allow-missing-baseline --gate");
  EXPECT_EQ(
      TextOf(spec_),
      R"(selection { } config { threshold: 0.25 } against { ref: "latest" allow_missing: true })");
  EXPECT_THAT(asked_, StartsWith(R"(current { ref: "5" })"));
  EXPECT_THAT(run.out, StartsWith("Baseline: "));
  EXPECT_EQ(run.exit.code, 0);
  EXPECT_EQ(Run("run --against latest --strict").exit.code, 1);
  EXPECT_EQ(Run("run --against latest").exit.code, 1);
  EXPECT_EQ(Run("watch --gate").exit.code, 0);
  EndRunsAs("state: RUN_STATE_FAILED baseline { ref: 'x' }");
  EXPECT_EQ(Run("run --against latest --gate").exit.code, 3);
}

TEST_F(Paired, RemeasuringRepeatsTheCurrentRunAgainstTheBase) {
  EXPECT_EQ(Run("diff previous 4 --remeasure --max-time 2s --strict").exit.code, 1);
  EXPECT_EQ(TextOf(spec_),
            R"(config { max_seconds: 2 } against { ref: "previous" } repeat { ref: "4" })");
  EXPECT_EQ(asked_, R"(current { ref: "5" } strict: true)");
}

TEST_F(Paired, ARevisionTravelsAsSources) {
  const auto shell = [&](const std::string& line) {
    return Capture({.argv = {"sh", "-c", line},
                    .directory = here_,
                    .environment = {"GIT_CONFIG_GLOBAL=/dev/null"}})
        .exit.ok();
  };
  const std::string commit = "git -c user.name=t -c user.email=t@t commit --allow-empty -m x";
  ASSERT_TRUE(shell("git init && " + commit + " && echo >gpubench.toml && git add *.toml && " +
                    commit + " && echo '#' >gpubench.toml"));
  Run("run --against git:HEAD");
  EXPECT_EQ(spec_.against().git().commit(), spec_.git().commit());
  EXPECT_EQ(spec_.against().sources().files().at(0).digest(), Digest("\n"));
  EXPECT_EQ(spec_.sources().files().at(0).digest(), Digest("#\n"));
  EXPECT_TRUE(spec_.git().dirty());

  Run("run --against git:HEAD^");
  EXPECT_EQ(spec_.against().git().commit(), spec_.git().ancestors().at(0));
  EXPECT_THAT(TextOf(spec_.against()), HasSubstr(R"(borrowed: "gpubench.toml")"));
  EXPECT_EQ(Run("run --against git:none --gate").exit.code, 2);
  EXPECT_EQ(Run("run --against git:none --gate --allow-missing-baseline").exit.code, 0);
  EXPECT_EQ(TextOf(spec_.against()), R"(ref: "git:none" sources { } allow_missing: true)");

  server_.submit = [](auto&, const v1::SubmitRunRequest& request) {
    return grpc::Status(grpc::NOT_FOUND, "unknown \"" + request.spec().against().ref() + "\".");
  };
  EXPECT_THAT(Run("run --against HEAD").err, HasSubstr("write git:HEAD."));
  EXPECT_EQ(Run("run --against none").err, "gpubench: unknown \"none\".\n");
}

TEST_F(Paired, ShowAndWatchPrintTheDiffUnlessAskedForResults) {
  server_.get = [](const v1::GetRunRequest&) {
    return Parse<v1::GetRunResponse>(
        "run { id: 5 state: RUN_STATE_FINISHED baseline { ref: 'x' } }");
  };
  for (const std::string command : {"show", "watch"}) {
    EXPECT_THAT(Run(command).out, StartsWith("Baseline: "));
    EXPECT_THAT(Run(command + " --results").out, StartsWith("Run 5"));
    Run(command + " --against 3");
    EXPECT_EQ(asked_, R"(baseline: "3" current { ref: "5" })");
  }
  EXPECT_THAT(Run("show --logs").out, StartsWith("Run 5"));
}

TEST_F(Paired, BestLeavesCasesOutOfAllButJunit) {
  const Captured diff = Run("diff 3 --best --output junit=a.xml --output markdown=a.md");
  for (const std::string& text : {diff.out, ReadFile(here_ / "a.md")}) {
    EXPECT_THAT(text, testing::AllOf(HasSubstr("k/fast"), HasSubstr("1 of 2 cases"),
                                     testing::Not(HasSubstr("k/slow"))));
  }
  EXPECT_THAT(ReadFile(here_ / "a.xml"), HasSubstr("k/slow"));
}

TEST_F(CommandLine, NamesAndHistoriesAreAskedForInTheRightProject) {
  WriteFile(here_ / "gpubench.toml", "project = 'p'");
  const std::vector<std::pair<std::string, std::string>> requests = {
      {"baseline set v1 previous", R"(name: "v1" run { ref: "previous" project: "p" })"},
      {"baseline list --moves", "moves: true"},
      {"baseline remove v1 --device h1", R"(name: "v1" project: "p" device_model: "h1")"},
      {"alias set a b", R"(project: "p" alias { old_name: "a" new_name: "b" })"},
      {"alias remove a --project q", R"(project: "q" alias { old_name: "a" })"},
      {"alias list -s builtin", R"(project: "builtin")"},
      {"history k/* --metric m --device d --mode warm --branch b -n 7",
       R"(case_name: "k/*" metric: "m" project: "p" device_model: "d" mode: MODE_WARM branch: "b" limit: 7)"}};
  for (const auto& [line, request] : requests) {
    EXPECT_EQ(Run(line).exit.code, 0) << line;
    EXPECT_EQ(server_.last_request, request);
  }
  EXPECT_THAT(Run("baseline set v1").out, HasSubstr("It was run 3."));
  EXPECT_THAT(Run("baseline list --moves").out, testing::ContainsRegex("removed .* ada"));
}

TEST_F(CommandLine, ARefLooksInTheProjectOfTheSuiteHere) {
  server_.get = [](const v1::GetRunRequest& request) {
    return Parse<v1::GetRunResponse>("run { project: '<" + request.run().project() + ">' }");
  };
  EXPECT_THAT(Run("show").out, HasSubstr("<>"));
  WriteFile(here_ / "gpubench.toml", "project = 'mine'");
  EXPECT_THAT(Run("show").out, HasSubstr("<mine>"));
  EXPECT_THAT(Run("show -s builtin").out, HasSubstr("<builtin>"));
  WriteFile(here_ / "gpubench.toml", "half written");
  EXPECT_EQ(Run("show").exit.code, 2);
  EXPECT_EQ(Run("show 12").exit.code, 0);
}

TEST_F(CommandLine, InitNeverOverwrites) {
  WriteFile(here_ / "row_sum.cu", "mine");
  EXPECT_EQ(Run("init").exit.code, 2);
  EXPECT_EQ(ReadFile(here_ / "row_sum.cu"), "mine");
  EXPECT_FALSE(fs::exists(here_ / "gpubench.toml"));
  EXPECT_EQ(Run("init new/suite").exit.code, 0);
  EXPECT_THAT(ReadFile(here_ / "new/suite/gpubench.toml"), HasSubstr("row_sum.cu"));
}

TEST_F(CommandLine, StopStartsNoDaemon) {
  const Captured stop = Run("--server local stop");
  EXPECT_EQ(stop.out, "The private daemon is not running.\n");
  EXPECT_TRUE(stop.exit.ok());
  EXPECT_FALSE(fs::exists(here_ / "home"));
}

TEST_F(CommandLine, EveryCommandsHelpHasAnExample) {
  for (const std::string& name : Split(
           "init,list,run,runs,show,watch,cancel,diff,history,baseline,baseline set,baseline list,"
           "baseline remove,alias,alias set,alias list,alias remove,status,stop",
           ',')) {
    EXPECT_THAT(Run(name + " --help").out, HasSubstr("Examples:\n  gpubench " + name));
  }
  EXPECT_EQ(Run("--version").out, "gpubench " GPUBENCH_VERSION "\n");
}

}  // namespace
}  // namespace gpubench::client
