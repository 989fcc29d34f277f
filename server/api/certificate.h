// The daemon's TLS key and certificate.
#pragma once

#include <string>
#include <vector>

#include "server/config/daemon_config.h"

namespace gpubench::api {

// Both in PEM.
struct Identity {
  std::string certificate;
  std::string key;
};

// A new key, and a certificate that it has signed itself for these names and IP addresses.
Identity MakeIdentity(const std::vector<std::string>& hosts);

// Throws an Error with kInvalidArgument unless the files are PEM, and belong together.
Identity ReadIdentity(const config::Tls& tls);

}  // namespace gpubench::api
