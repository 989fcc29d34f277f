// What a daemon and its clients must agree on to meet over TCP.
#pragma once

#include <string>
#include <string_view>

#include "gpubench/v1/admin.pb.h"

namespace gpubench {

// Every token's secret starts with this.
constexpr std::string_view kSecretPrefix = "gpb_";

// Besides a file and a KeyPin(), the ways to know a daemon: by the system's authorities, or not at
// all, with no TLS.
constexpr std::string_view kSystemCa = "system";
constexpr std::string_view kNoTls = "none";

constexpr std::string_view kPinPrefix = "sha256:";

// kPinPrefix and the digest of the public key in the first certificate of `pem`. It outlasts a
// renewal that keeps the key. Empty if there is no certificate.
std::string KeyPin(std::string_view pem);

// For "HOST:PORT".
bool IsLoopback(std::string_view address);

// The command that logs a client in, ready to be pasted into a shell.
std::string LoginLine(const v1::CreateTokenResponse& created);

}  // namespace gpubench
