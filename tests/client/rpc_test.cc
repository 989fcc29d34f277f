#include <pwd.h>
#include <unistd.h>

#include <future>
#include <map>
#include <thread>

#include "client/rpc/runs.h"
#include "client/rpc/upload.h"
#include "proto/common/digest.h"
#include "proto/common/file.h"
#include "tests/client/scripted_daemon.h"
#include "tests/support.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

const grpc::Status kDropped(grpc::StatusCode::UNAVAILABLE, "dropped");

class Rpc : public testing::Test {
 protected:
  TempDir scratch_;
  ScriptedDaemon server_{scratch_.path() / "socket"};
  Connection daemon_{server_.address(), {.at_first = std::chrono::minutes(1)}};
};

TEST_F(Rpc, ARepeatedSubmissionKeepsItsIdAndTheNextHasAnother) {
  std::vector<std::string> ids;
  server_.submit = [&](grpc::ServerContext& context, const v1::SubmitRunRequest& request) {
    if (const passwd* user = ::getpwuid(::geteuid())) {
      EXPECT_EQ(context.client_metadata().find("gpubench-user-bin")->second, user->pw_name);
    }
    ids.push_back(request.request_id());
    return ids.size() == 1 ? kDropped : grpc::Status::OK;
  };
  EXPECT_EQ(Submit(daemon_, {}).run().id(), 5);
  Submit(daemon_, {});
  EXPECT_THAT(ids, ElementsAre(testing::SizeIs(32), ids[0], testing::Ne(ids[0])));
}

TEST_F(Rpc, ARefusalIsNotRepeatedAndKeepsItsMessage) {
  int calls = 0;
  server_.submit = [&](auto&, const auto&) {
    ++calls;
    return grpc::Status(grpc::StatusCode::INVALID_ARGUMENT, "No such {kernel}.");
  };
  EXPECT_EQ(ErrorOf([&] { Submit(daemon_, {}); }), "No such {kernel}.");
  EXPECT_EQ(calls, 1);
}

TEST_F(Rpc, RetryingEndsWithPatience) {
  server_.submit = [](auto&, const auto&) { return kDropped; };
  Connection hasty(server_.address(), {.at_first = std::chrono::milliseconds(150)});
  EXPECT_THAT(ErrorOf([&] { Submit(hasty, {}); }), HasSubstr("Cannot reach the daemon at unix:"));
}

TEST_F(Rpc, ABrokenWatchRejoinsTheSameRunAndGivesEachResultOnceInPlanOrder) {
  std::vector<std::string> requests;
  server_.watch = [&](const v1::WatchRunRequest& request, ScriptedDaemon::Updates& updates) {
    requests.push_back(TextOf(request));
    const bool first = requests.size() == 1;
    updates.Write(Parse<v1::WatchRunResponse>(
        first ? "run { id: 9 } results { position: 2 } results { position: 0 }"
              : "run { id: 9 state: RUN_STATE_FINISHED } results { position: 1 }"));
    return first ? kDropped : grpc::Status::OK;
  };
  const auto whole = Follow(daemon_, Parse<v1::RunRef>("ref: 'latest'"), [](const v1::Run&) {});
  EXPECT_THAT(requests,
              ElementsAre(R"(run { ref: "latest" })", R"(run { ref: "9" } skip_results: 2)"));
  EXPECT_EQ(TextOf(whole),
            "run { id: 9 state: RUN_STATE_FINISHED } "
            "results { } results { position: 1 } results { position: 2 }");
}

TEST_F(Rpc, PagesOfARunAreJoined) {
  server_.get = [](const v1::GetRunRequest& request) {
    return Parse<v1::GetRunResponse>(
        request.page_token() == "more"
            ? "run { notices: 'n' } results { name: 'b' }"
            : "run { notices: 'n' } results { name: 'a' } next_page_token: 'more'");
  };
  EXPECT_EQ(TextOf(GetWholeRun(daemon_, {})),
            R"(run { notices: "n" } results { name: "a" } results { name: "b" })");
}

TEST_F(Rpc, OnlyMissingContentsTravelAlsoAfterABreak) {
  // Past what gRPC takes in one message.
  const std::string large(5 << 20, 'x');
  for (const auto& [name, content] : std::map<std::string, std::string>{
           {"gpubench.toml", "# held"}, {"a", large}, {"same_as_a", large}, {"empty", ""}}) {
    WriteFile(scratch_.path() / name, content);
  }
  server_.find = [](const v1::FindMissingFilesRequest& request) {
    v1::FindMissingFilesResponse missing;
    for (const std::string& digest : request.digests()) {
      if (digest != Digest("# held")) missing.add_digests(digest);
    }
    return missing;
  };
  int streams = 0;
  std::vector<std::size_t> sizes;
  server_.upload = [&](ScriptedDaemon::Pieces& pieces) {
    if (++streams == 1) return kDropped;
    std::string content;
    for (v1::UploadFilesRequest piece; pieces.Read(&piece);) {
      content += piece.data();
      if (!piece.last()) continue;
      EXPECT_EQ(Digest(content), piece.digest());
      sizes.push_back(std::exchange(content, "").size());
    }
    return grpc::Status::OK;
  };
  const v1::Sources sources = Upload(daemon_, FindSuite(scratch_.path()).value());
  EXPECT_THAT(sizes, ElementsAre(large.size(), 0));
  EXPECT_THAT(sources.suites(), ElementsAre("gpubench.toml"));
  EXPECT_EQ(sources.files_size(), 4);
}

class PrivateDaemonTest : public testing::Test {
 protected:
  // One whose gpubenchd is this shell script, which runs in `home_`.
  PrivateDaemon Scripted(const std::string& script) const {
    const fs::path program = scratch_.path() / "gpubenchd";
    WriteFile(program, "#!/bin/sh\n" + script);
    fs::permissions(program, fs::perms::owner_all);
    return PrivateDaemon(home_, program);
  }

  TempDir scratch_;
  fs::path home_ = scratch_.path() / "home";
};

TEST_F(PrivateDaemonTest, AFailedStartShowsOnlyItsOwnMessage) {
  WriteFile(home_ / "daemon.log", "old news\n");
  PrivateDaemon daemon = Scripted("echo \"$1 $3 $5 $6: disk full\" >&2; exit 3");
  EXPECT_THAT(ErrorOf([&] { daemon.Start(); }),
              HasSubstr("exit code 3:\n--data --listen --idle-exit 10m: disk full\nIts log is "));
  EXPECT_FALSE(daemon.HasProcess());
}

TEST_F(PrivateDaemonTest, AClientThatLosesTheRaceWaitsForTheWinnersDaemon) {
  PrivateDaemon daemon = Scripted("test -e once && touch twice; touch once; exit 4");
  auto start = std::async(std::launch::async, [&] { daemon.Start(); });
  while (!fs::exists(home_ / "twice")) {
    ASSERT_EQ(start.wait_for(std::chrono::milliseconds(10)), std::future_status::timeout);
  }
  const ScriptedDaemon winner(daemon.socket());
  EXPECT_NO_THROW(start.get());
  EXPECT_EQ(fs::status(home_).permissions(), fs::perms::owner_all);
}

TEST_F(PrivateDaemonTest, ASocketFolderThatOthersCanEnterIsRefused) {
  PrivateDaemon daemon = Scripted("exit 3");
  fs::create_directories(daemon.socket().parent_path());
  fs::permissions(daemon.socket().parent_path(), fs::perms::all);
  EXPECT_THAT(ErrorOf([&] { daemon.Start(); }), HasSubstr("not a folder that only you can use"));
}

TEST_F(PrivateDaemonTest, EachDeepOrOddHomeGetsAShortSocketOfItsOwn) {
  const fs::path deep = home_ / std::string(200, 'd');
  EXPECT_LT(PrivateDaemon(deep).socket().string().size(), 100);
  EXPECT_NE(PrivateDaemon(deep).socket(), PrivateDaemon(deep / "other").socket());
  EXPECT_THAT(PrivateDaemon(home_ / "50%?").socket().string(), testing::Not(HasSubstr("%")));
}

TEST_F(PrivateDaemonTest, WithoutTheProgramTheErrorSaysHowToNameAServer) {
  EXPECT_THAT(ErrorOf([&] { PrivateDaemon(home_, "gpubenchd-not-installed").Start(); }),
              HasSubstr("--server HOST:PORT"));
}

}  // namespace
}  // namespace gpubench::client
