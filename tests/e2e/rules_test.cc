// Walks every call that the daemon serves, with no token and with a token of each role.
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include <future>
#include <regex>

#include "tests/e2e/lab.h"

namespace gpubench::e2e {
namespace {

using testing::HasSubstr;

class Rules : public Lab {
 protected:
  // With an empty request. A stream of answers reads as an error, but never as a refusal.
  grpc::Status Call(const std::string& method, const std::string& secret) const {
    const grpc::Slice nothing(std::string{});
    const grpc::ByteBuffer sent(&nothing, 1);
    grpc::ByteBuffer received;
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(5));
    if (!secret.empty()) context.AddMetadata("authorization", "Bearer " + secret);
    // It counts only on the Unix socket.
    context.AddMetadata("gpubench-user-bin", "root");
    std::promise<grpc::Status> done;
    grpc::GenericStub stub(grpc::CreateChannel(address(), grpc::InsecureChannelCredentials()));
    stub.UnaryCall(&context, method, {}, &sent, &received,
                   [&](const grpc::Status& status) { done.set_value(status); });
    return done.get_future().get();
  }
};

TEST_F(Rules, EveryCallNeedsJustTheRoleThatTheContractNames) {
  Start();
  const Words roles = {"read", "post", "run", "admin"};
  Words secrets;
  for (const std::string& role : roles) secrets.push_back(NewToken(role, "--role " + role));
  const std::string contract = ReadFile(GPUBENCH_SOURCE_DIR "/proto/gpubench/v1/service.proto");
  const auto& service = *v1::GetStatusRequest::descriptor()->file()->service(0);
  ASSERT_GT(service.method_count(), 0);
  for (int i = 0; i < service.method_count(); ++i) {
    const std::string name(service.method(i)->name());
    SCOPED_TRACE(name);
    const std::string method = fmt::format("/{}/{}", service.full_name(), name);
    std::smatch rule;
    ASSERT_TRUE(
        std::regex_search(contract, rule, std::regex(R"(Role: (\w+)\.\s+rpc )" + name + R"(\()")));
    EXPECT_EQ(Call(method, "").error_code(), grpc::UNAUTHENTICATED);
    EXPECT_EQ(Call(method, "gpb_unknown").error_code(), grpc::UNAUTHENTICATED);
    const std::size_t least = std::ranges::find(roles, rule.str(1)) - roles.begin();
    ASSERT_LT(least, roles.size());
    for (std::size_t role = 0; role < least; ++role)
      EXPECT_THAT(Call(method, secrets[role]).error_message(),
                  HasSubstr("needs the role " + roles[least]));
    const grpc::Status allowed = Call(method, secrets[least]);
    EXPECT_NE(allowed.error_code(), grpc::UNAUTHENTICATED);
    EXPECT_EQ(allowed.error_code() == grpc::PERMISSION_DENIED, name == "StopDaemon")
        << allowed.error_message();
  }
}

TEST_F(Rules, HealthAndReflectionNeedATokenToo) {
  Start();
  for (const char* method : {"/grpc.health.v1.Health/Check",
                             "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"}) {
    EXPECT_EQ(Call(method, "").error_code(), grpc::CANCELLED) << method;
    EXPECT_TRUE(Call(method, token()).ok()) << method;
  }
}

}  // namespace
}  // namespace gpubench::e2e
