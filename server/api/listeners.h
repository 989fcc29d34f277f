// The ways into a daemon that its config comes to.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "gpubench/v1/admin.pb.h"
#include "server/api/address.h"
#include "server/api/certificate.h"
#include "server/config/daemon_config.h"

namespace gpubench::api {

struct Listeners {
  // A daemon on TCP has one too, by which its operator gets back in, unless its path is too long.
  std::optional<std::filesystem::path> socket;
  std::optional<Address> tcp;
  std::optional<Address> web;
  // Serves both of those.
  std::optional<Identity> identity;
  // How others name `tcp`, where the config says.
  std::optional<Address> advertised;
  // Likewise `web`. With port 0, the port is that which `web` gets.
  Address web_advertised;
  // The value of `gpubench login --ca`.
  std::string ca;

  // Adds what a login line needs. `tcp` must be set.
  void Complete(v1::CreateTokenResponse& created) const;
};

// Throws an Error with kInvalidArgument for a listener that would be open to a network without TLS,
// unless the config opts out.
Listeners ListenersOf(const config::DaemonConfig& config, const std::filesystem::path& data);

}  // namespace gpubench::api
