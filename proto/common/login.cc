#include "proto/common/login.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <openssl/pem.h>

#include <memory>

#include "proto/common/digest.h"

namespace gpubench {

std::string KeyPin(std::string_view pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> text(
      BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      text ? PEM_read_bio_X509(text.get(), nullptr, nullptr, nullptr) : nullptr, X509_free);
  if (!certificate) return "";
  const X509_PUBKEY* key = X509_get_X509_PUBKEY(certificate.get());
  std::string encoded(i2d_X509_PUBKEY(key, nullptr), '\0');
  auto* out = reinterpret_cast<unsigned char*>(encoded.data());
  i2d_X509_PUBKEY(key, &out);
  return std::string(kPinPrefix) + Digest(encoded);
}

bool IsLoopback(std::string_view address) {
  const std::string host(address.substr(0, address.rfind(':')));
  in_addr v4{};
  if (::inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "localhost" || host == "[::1]";
}

std::string LoginLine(const v1::CreateTokenResponse& created) {
  // A shell would take an IPv6 address's brackets for a pattern.
  const char* quote = created.server().starts_with('[') ? "'" : "";
  return fmt::format("gpubench login {0}{1}{0} --token {2} --ca {3}", quote, created.server(),
                     created.secret(), created.ca());
}

}  // namespace gpubench
