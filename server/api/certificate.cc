#include "server/api/certificate.h"

#include <fmt/ranges.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <memory>
#include <random>
#include <set>

#include "proto/common/error.h"
#include "proto/common/file.h"

namespace gpubench::api {
namespace {

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void Check(bool worked) {
  if (worked) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw Error(Code::kInternal, "Cannot make a certificate: {}", reason != nullptr ? reason : "");
}

void Extend(X509* certificate, int kind, const std::string& value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, certificate, certificate, nullptr, nullptr, 0);
  const Owned<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, &context, kind, value.c_str()),
                                        X509_EXTENSION_free);
  Check(extension && X509_add_ext(certificate, extension.get(), -1) == 1);
}

std::string AlternativeNames(const std::vector<std::string>& hosts) {
  std::set<std::string> names;
  for (std::string host : hosts) {
    std::erase_if(host, [](char c) { return c == '[' || c == ']'; });
    const Owned<ASN1_OCTET_STRING> ip(a2i_IPADDRESS(host.c_str()), ASN1_OCTET_STRING_free);
    names.insert((ip ? "IP:" : "DNS:") + host);
  }
  return fmt::to_string(fmt::join(names, ","));
}

template <typename Write>
std::string Pem(const Write& write) {
  const Owned<BIO> out(BIO_new(BIO_s_mem()), BIO_free_all);
  Check(out && write(out.get()) == 1);
  char* data = nullptr;
  const long size = BIO_get_mem_data(out.get(), &data);
  return {data, data + size};
}

Owned<BIO> Reader(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all};
}

}  // namespace

Identity MakeIdentity(const std::vector<std::string>& hosts) {
  constexpr int kDays = 3650;
  const Owned<EVP_PKEY> key(EVP_EC_gen("P-256"), EVP_PKEY_free);
  const Owned<X509> owned(X509_new(), X509_free);
  X509* certificate = owned.get();
  Check(key && owned);
  X509_set_version(certificate, X509_VERSION_3);
  ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), std::random_device()() + 1ULL);
  // From yesterday, for a client whose clock is behind.
  X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr);
  X509_time_adj_ex(X509_getm_notAfter(certificate), kDays, 0, nullptr);
  X509_NAME* name = X509_get_subject_name(certificate);
  Check(X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC,
                                   reinterpret_cast<const unsigned char*>("gpubenchd"), -1, -1,
                                   0) == 1 &&
        X509_set_issuer_name(certificate, name) == 1 &&
        X509_set_pubkey(certificate, key.get()) == 1);
  Extend(certificate, NID_subject_alt_name, AlternativeNames(hosts));
  // So that whoever trusts it does not trust it to vouch for other hosts.
  Extend(certificate, NID_basic_constraints, "critical,CA:FALSE");
  Extend(certificate, NID_ext_key_usage, "serverAuth");
  Check(X509_sign(certificate, key.get(), EVP_sha256()) > 0);
  return {Pem([&](BIO* out) { return PEM_write_bio_X509(out, certificate); }), Pem([&](BIO* out) {
            return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
          })};
}

Identity ReadIdentity(const config::Tls& tls) {
  Identity identity{ReadFile(tls.certificate), ReadFile(tls.key)};
  const Owned<X509> certificate(
      PEM_read_bio_X509(Reader(identity.certificate).get(), nullptr, nullptr, nullptr), X509_free);
  if (!certificate) throw Invalid("{} is no certificate in PEM.", tls.certificate.string());
  std::string no_password;
  const Owned<EVP_PKEY> key(
      PEM_read_bio_PrivateKey(Reader(identity.key).get(), nullptr, nullptr, no_password.data()),
      EVP_PKEY_free);
  if (!key) throw Invalid("{} is no key in PEM, or has a password.", tls.key.string());
  if (X509_check_private_key(certificate.get(), key.get()) != 1)
    throw Invalid("{} is not the key of {}.", tls.key.string(), tls.certificate.string());
  return identity;
}

}  // namespace gpubench::api
