#include "client/rpc/channel.h"

#include <absl/strings/str_replace.h>
#include <grpc/grpc_security.h>
#include <grpc/support/string_util.h>
#include <grpcpp/security/tls_certificate_verifier.h>
#include <sys/un.h>

#include "client/rpc/proxy.h"
#include "proto/common/error.h"
#include "proto/common/login.h"

namespace gpubench::client {
namespace {

using grpc::experimental::ExternalCertificateVerifier;
using grpc::experimental::TlsCustomVerificationCheckRequest;

// The handshake has shown that the server holds its certificate's key, so that key is all there is
// to check. By what name or tunnel the server was reached does not matter.
class PinVerifier final : public ExternalCertificateVerifier {
 public:
  explicit PinVerifier(std::string pin) : pin_(std::move(pin)) {}

  bool Verify(TlsCustomVerificationCheckRequest* request,
              std::function<void(grpc::Status)> /*later*/, grpc::Status* now) override {
    const grpc::string_ref certificate = request->peer_cert();
    if (KeyPin({certificate.data(), certificate.size()}) != pin_)
      *now = {grpc::UNAUTHENTICATED, "the server's key is not the one that the login names"};
    return true;
  }

  void Cancel(TlsCustomVerificationCheckRequest* /*request*/) override {}

 private:
  std::string pin_;
};

// gRPC insists on root certificates even where it verifies none, and a slim image has none. It is
// given this one, whose key was never kept.
grpc_ssl_roots_override_result GiveUnusedRoot(char** pem) {
  *pem = gpr_strdup(R"(-----BEGIN CERTIFICATE-----
MIIBNjCB6aADAgECAhQpZnYlncxee0yxAtumPXIwu0ZIfDAFBgMrZXAwETEPMA0G
A1UEAwwGdW51c2VkMB4XDTI2MTIyOTA2NDAzOVoXDTI2MTIzMDA2NDAzOVowETEP
MA0GA1UEAwwGdW51c2VkMCowBQYDK2VwAyEAhiaZgytYi1U1Ap7PraMFKsh52E1W
cDtgKzWIZXEwvWqjUzBRMB0GA1UdDgQWBBTzvddJNBXdiyJoNt3q7eam9GxxMjAf
BgNVHSMEGDAWgBTzvddJNBXdiyJoNt3q7eam9GxxMjAPBgNVHRMBAf8EBTADAQH/
MAUGAytlcANBAO8MdyKZHfi/FfmQKtBwXG2rSFcH15SLkWexKi4bY6NoLrkFPGcy
gIQnFbxyUPCbTWQCC3ZgpAszKZAvBjm2uAw=
-----END CERTIFICATE-----
)");
  return GRPC_SSL_ROOTS_OVERRIDE_OK;
}

std::shared_ptr<grpc::ChannelCredentials> CredentialsFor(const Login& login) {
  if (!UsesTls(login)) return grpc::InsecureChannelCredentials();
  if (!login.ca.starts_with(kPinPrefix))
    return grpc::SslCredentials({.pem_root_certs = login.ca == kSystemCa ? "" : login.ca});
  grpc_set_ssl_roots_override_callback(GiveUnusedRoot);
  grpc::experimental::TlsChannelCredentialsOptions options;
  options.set_verify_server_certs(false);
  options.set_check_call_host(false);
  options.set_certificate_verifier(ExternalCertificateVerifier::Create<PinVerifier>(login.ca));
  return grpc::experimental::TlsCredentials(options);
}

}  // namespace

void CheckAddress(std::string_view address) {
  constexpr std::string_view kUnix = "unix:";
  const std::string_view port = address.substr(address.rfind(':') + 1);
  const bool valid =
      address.starts_with(kUnix)
          ? address != kUnix && address.size() - kUnix.size() < sizeof(sockaddr_un::sun_path)
          : !port.empty() && port.size() + 1 < address.size() &&
                port.find_first_not_of("0123456789") == std::string_view::npos &&
                address.find('/') == std::string_view::npos;
  if (!valid) {
    throw Invalid(R"("{}" is not a server's address. Give --server or GPUBENCH_SERVER HOST:PORT, )"
                  "local, or unix:PATH with a path of at most {} bytes.",
                  address, sizeof(sockaddr_un::sun_path) - 1);
  }
}

bool UsesTls(const Login& login) {
  if (login.ca.empty()) return !IsOnThisMachine(login.server);
  return login.ca != kNoTls;
}

std::shared_ptr<grpc::Channel> OpenChannel(const Login& login) {
  const std::string& address = login.server;
  grpc::ChannelArguments arguments;
  // Channels share connections by default, and with them a backoff of seconds after a failure.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Despite its name, this is how long a silent host gets to accept.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 5'000);
  // Notices a connection that died during a long wait. Servers refuse pings under 5 minutes apart.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 330'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const bool is_socket = address.starts_with("unix:");
  if (IsOnThisMachine(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // gRPC takes a URI.
  const std::string target =
      is_socket ? absl::StrReplaceAll(address, {{"%", "%25"}, {"?", "%3F"}, {"#", "%23"}})
                : "dns:///" + address;
  auto channel = grpc::CreateCustomChannel(target, CredentialsFor(login), arguments);
  // Never destroyed: the last channel waits for gRPC's threads to end, which takes longer than a
  // call.
  [[maybe_unused]] static const auto* const first = new std::shared_ptr(channel);
  return channel;
}

}  // namespace gpubench::client
