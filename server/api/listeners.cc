#include "server/api/listeners.h"

#include "proto/common/error.h"
#include "proto/common/login.h"

namespace gpubench::api {

void Listeners::Complete(v1::CreateTokenResponse& created) const {
  created.set_server(advertised.value_or(tcp->FromOutside()).text());
  created.set_ca(ca);
}

Listeners ListenersOf(const config::DaemonConfig& config, const std::filesystem::path& data) {
  const std::filesystem::path own_socket = data / "gpubench.sock";
  Listeners listeners{.ca = std::string(kNoTls)};
  if (config.listen.empty() || config.listen.starts_with("unix:")) {
    listeners.socket =
        ParseSocket(config.listen.empty() ? "unix:" + own_socket.string() : config.listen);
    listeners.web = ParseAddress(config.web.empty() ? "127.0.0.1:0" : config.web);
    if (!IsLoopback(listeners.web->text()))
      throw Invalid("Without tokens, `web` must be on loopback. To share it, `listen` on TCP.");
  } else {
    listeners.tcp = ParseAddress(config.listen);
    if (FitsSocket(own_socket)) listeners.socket = own_socket;
    if (!config.web.empty()) listeners.web = ParseAddress(config.web);
    if (!config.address.empty()) listeners.advertised = ParseAddress(config.address);
  }
  if (listeners.web) {
    const Address outside = listeners.web->FromOutside();
    const bool has_many_names = outside.host != listeners.web->host && listeners.advertised;
    listeners.web_advertised =
        config.web_address.empty()
            ? Address{has_many_names ? listeners.advertised->host : outside.host}
            : ParseAddress(config.web_address);
  }
  if (config.tls && !config.insecure_no_tls) {
    listeners.identity = ReadIdentity(*config.tls);
    listeners.ca =
        config.tls->pin ? KeyPin(listeners.identity->certificate) : std::string(kSystemCa);
  }
  for (const std::optional<Address>& listener : {listeners.tcp, listeners.web}) {
    if (!listener || listeners.identity || config.insecure_no_tls || IsLoopback(listener->text()))
      continue;
    throw Invalid(
        "{} is not on loopback, so it needs TLS. `gpubenchd init` makes a certificate. To send "
        "tokens and sources in the clear, add --insecure-no-tls.",
        listener->text());
  }
  return listeners;
}

}  // namespace gpubench::api
