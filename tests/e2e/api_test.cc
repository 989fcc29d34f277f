// The contract, as a client that knows only the protos sees it.
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include <future>

#include "gpubench/v1/service.grpc.pb.h"
#include "proto/common/digest.h"
#include "tests/e2e/lab.h"

namespace gpubench::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Stub = v1::GpuBench::Stub;

class Api : public Lab {
 protected:
  void SetUp() override { Connect(); }

  void Connect() {
    Start();
    channel_ = grpc::CreateChannel(address(), grpc::InsecureChannelCredentials());
    stub_ = v1::GpuBench::NewStub(channel_);
  }

  void Sign(grpc::ClientContext& context, const std::string& secret = "") const {
    context.AddMetadata("authorization", "Bearer " + (secret.empty() ? token() : secret));
  }

  // Leaves the outcome in `status_`.
  template <typename Request, typename Response>
  Response Call(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                const std::string& request, const std::string& secret = "") {
    grpc::ClientContext context;
    Sign(context, secret);
    Response response;
    status_ = (*stub_.*method)(&context, Parse<Request>(request), &response);
    return response;
  }

  v1::GetRunResponse Watch(const std::string& request) {
    grpc::ClientContext context;
    Sign(context);
    const auto reader = stub_->WatchRun(&context, Parse<v1::WatchRunRequest>(request));
    v1::GetRunResponse whole;
    for (v1::WatchRunResponse part; reader->Read(&part);) {
      *whole.mutable_run() = part.run();
      whole.mutable_results()->MergeFrom(part.results());
    }
    status_ = reader->Finish();
    return whole;
  }

  grpc::Status Upload(const std::string& digest, const std::string& content) {
    grpc::ClientContext context;
    Sign(context);
    v1::UploadFilesResponse response;
    const auto writer = stub_->UploadFiles(&context, &response);
    v1::UploadFilesRequest piece;
    piece.set_digest(digest);
    piece.set_data(content);
    piece.set_last(true);
    writer->Write(piece);
    writer->WritesDone();
    return writer->Finish();
  }

  // The first answer of a service for which this program has no stub.
  std::string CallRaw(const std::string& method, const std::string& request) {
    const grpc::Slice slice(request);
    const grpc::ByteBuffer sent(&slice, 1);
    grpc::ByteBuffer received;
    grpc::ClientContext context;
    Sign(context);
    std::promise<grpc::Status> done;
    grpc::GenericStub stub(channel_);
    stub.UnaryCall(&context, method, {}, &sent, &received,
                   [&](const grpc::Status& status) { done.set_value(status); });
    status_ = done.get_future().get();
    grpc::Slice answer;
    received.DumpToSingleSlice(&answer);
    return {answer.begin(), answer.end()};
  }

  // Submits the sum suite, whose second shape waits for as long as the file `hold` exists.
  void SubmitHeldRun() {
    Use("sum");
    WriteFile(hold_, "");
    Edit("sum.cc", "#include <numeric>", "#include <unistd.h>\n#include <numeric>");
    Edit("sum.cc", "*cost = price;",
         fmt::format(R"(*cost = price; while (n == 20 && access("{}", F_OK) == 0) usleep(9999);)",
                     hold_.string()));
    ASSERT_EQ(Client("run --check-only --detach").exit.code, 0);
    Await([&] { return Call(&Stub::GetRun, "run { ref: '1' }").results_size() == 1; });
  }

  const std::filesystem::path hold_ = shown() / "hold";
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<Stub> stub_;
  grpc::Status status_;
};

constexpr const char* kCatalogRun = R"(
    spec { selection { kernels: "copy" variants: "naive" axes { name: "n" values: ["1", "2", "3"] } }
           config { goal: GOAL_CHECK } })";

TEST_F(Api, ServesHealthAndReflection) {
  // HealthCheckResponse{status: SERVING}, and ServerReflectionRequest{list_services: "*"}.
  EXPECT_EQ(CallRaw("/grpc.health.v1.Health/Check", ""), "\x08\x01");
  EXPECT_THAT(CallRaw("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo", ":\x01*"),
              HasSubstr("gpubench.v1.GpuBench"));
  EXPECT_EQ(Call(&Stub::ListDevices, "").devices(0).id(), "cpu");
}

TEST_F(Api, AKernelListRunsFromTheCatalogAndItsWatchCanBeJoinedAgain) {
  Call(&Stub::SubmitRun, kCatalogRun);
  ASSERT_TRUE(status_.ok()) << status_.error_message();
  EXPECT_THAT(Statuses(Watch("run { ref: '1' }")),
              ElementsAre("copy/naive/n=1 ok", "copy/naive/n=2 ok", "copy/naive/n=3 ok"));
  const v1::GetRunResponse rest = Watch("run { ref: '1' } skip_results: 2");
  EXPECT_THAT(Statuses(rest), ElementsAre("copy/naive/n=3 ok"));
  EXPECT_EQ(rest.run().state(), v1::RUN_STATE_FINISHED);

  const v1::GetRunResponse first = Call(&Stub::GetRun, "page_size: 2");
  EXPECT_EQ(first.results_size(), 2);
  Call(&Stub::SubmitRun, kCatalogRun);
  const v1::GetRunResponse second =
      Call(&Stub::GetRun, fmt::format("page_token: '{}'", first.next_page_token()));
  EXPECT_THAT(Statuses(second), ElementsAre("copy/naive/n=3 ok"));
  EXPECT_EQ(second.next_page_token(), "");
}

TEST_F(Api, ARepeatedRequestGivesTheSameRun) {
  const std::string request = std::string(kCatalogRun) + " request_id: 'once'";
  const std::string first = NewToken("first", "--role run");
  EXPECT_EQ(Call(&Stub::SubmitRun, request, first).run().id(), 1);
  Kill();
  Connect();
  EXPECT_EQ(Call(&Stub::SubmitRun, request, first).run().id(), 1);
  EXPECT_EQ(Call(&Stub::SubmitRun, request, NewToken("second", "--role run")).run().id(), 2);
  Call(&Stub::SubmitRun, "spec { selection { kernels: 'copy' } } request_id: 'once'", first);
  EXPECT_EQ(status_.error_code(), grpc::FAILED_PRECONDITION);
  EXPECT_EQ(Call(&Stub::GetRun, "", first).run().id(), 1);

  const v1::ListRunsResponse newest = Call(&Stub::ListRuns, "page_size: 1");
  EXPECT_EQ(newest.runs(0).id(), 2);
  const v1::ListRunsResponse older =
      Call(&Stub::ListRuns, fmt::format("page_token: '{}'", newest.next_page_token()));
  EXPECT_EQ(older.runs(0).id(), 1);
  EXPECT_EQ(older.next_page_token(), "");
}

TEST_F(Api, TakesAFileOnlyUnderItsDigestAndInsideItsSuite) {
  const std::string digest = Digest("content");
  const std::string asked = fmt::format("digests: '{}'", digest);
  const auto sources = [&](const std::string& path) {
    return fmt::format("sources {{ suites: '{0}' files {{ path: '{0}' digest: '{1}' }} }}", path,
                       digest);
  };
  EXPECT_EQ(Upload(digest, "other").error_code(), grpc::INVALID_ARGUMENT);
  EXPECT_THAT(Call(&Stub::FindMissingFiles, asked).digests(), ElementsAre(digest));
  Call(&Stub::ListKernels, sources("gpubench.toml"));
  EXPECT_EQ(status_.error_code(), grpc::FAILED_PRECONDITION);
  EXPECT_TRUE(Upload(digest, "content").ok());
  EXPECT_THAT(Call(&Stub::FindMissingFiles, asked).digests(), IsEmpty());
  Call(&Stub::ListKernels, sources("../gpubench.toml"));
  EXPECT_EQ(status_.error_code(), grpc::INVALID_ARGUMENT);
  EXPECT_THAT(status_.error_message(), HasSubstr("../gpubench.toml"));
}

TEST_F(Api, WrongRequestsGetTheirCodes) {
  Call(&Stub::SubmitRun, "spec { selection { kernels: 'sofmax' } }");
  EXPECT_EQ(status_.error_code(), grpc::INVALID_ARGUMENT);
  EXPECT_THAT(status_.error_message(), HasSubstr(R"(Did you mean "softmax"?)"));
  Call(&Stub::SubmitRun, "spec { config { max_seconds: nan } }");
  EXPECT_EQ(status_.error_code(), grpc::INVALID_ARGUMENT);
  Call(&Stub::ListRuns, "page_token: 'nonsense'");
  EXPECT_EQ(status_.error_code(), grpc::INVALID_ARGUMENT);
  Call(&Stub::GetRun, "run { ref: '1' }");
  EXPECT_EQ(status_.error_code(), grpc::NOT_FOUND);
  Call(&Stub::StopDaemon, "");
  EXPECT_EQ(status_.error_code(), grpc::PERMISSION_DENIED);
}

TEST_F(Api, CancellingEndsARunningKernelKeepsTheResultsAndFreesTheDevice) {
  SubmitHeldRun();
  Call(&Stub::SubmitRun, kCatalogRun);
  EXPECT_EQ(Call(&Stub::CancelRun, "run { ref: '1' }").run().state(), v1::RUN_STATE_CANCELLED);
  EXPECT_THAT(Statuses(Watch("run { ref: '1' }")), ElementsAre("sum/loop/n=10 ok"));
  EXPECT_EQ(Watch("run { ref: '2' }").run().state(), v1::RUN_STATE_FINISHED);

  std::filesystem::remove(hold_);
  ASSERT_EQ(Client("run --check-only").exit.code, 0);
  EXPECT_THAT(Diff("diff 3 1").summary().gate().reasons(),
              ElementsAre("run 1 was cancelled after 1 of 3 cases"));
}

TEST_F(Api, AnAcknowledgedRunSurvivesAKilledDaemonAndGoesOn) {
  SubmitHeldRun();
  Kill();
  std::filesystem::remove(hold_);
  Connect();
  const v1::GetRunResponse run = Watch("run { ref: '1' }");
  EXPECT_THAT(Statuses(run),
              ElementsAre("sum/loop/n=10 ok", "sum/loop/n=20 ok", "sum/loop/n=30 ok"));
  EXPECT_EQ(run.run().progress().done(), 3);
}

TEST_F(Api, ARunThatIsRunningAtTwoDeathsOfTheDaemonIsFailed) {
  SubmitHeldRun();
  for (int death = 0; death < 2; ++death) {
    Await([&] {
      return Call(&Stub::GetStatus, "")
          .runs()
          .at(0)
          .progress()
          .activity()
          .ends_with("ing sum/n=20");
    });
    Kill();
    Connect();
  }
  EXPECT_THAT(Watch("run { ref: '1' }").run().error(), HasSubstr("died twice"));
}

TEST_F(Api, ASecondDaemonIsRefused) {
  EXPECT_EQ(Capture({.argv = {kDaemon, "--data", data()}}).exit.code, 4);
}

}  // namespace
}  // namespace gpubench::e2e
