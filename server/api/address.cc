#include "server/api/address.h"

#include <arpa/inet.h>
#include <sys/un.h>

#include <charconv>
#include <cstdint>

#include "proto/error.h"

namespace gpubench::api {
namespace {

bool IsLoopback(const std::string& host) {
  in_addr v4{};
  if (::inet_pton(AF_INET, host.c_str(), &v4) == 1) return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  return host == "localhost" || host == "[::1]";
}

}  // namespace

Address ParseAddress(const std::string& text) {
  if (text.starts_with("unix:")) {
    const std::string path = text.substr(text.starts_with("unix://") ? 7 : 5);
    constexpr std::size_t kLongest = sizeof(sockaddr_un::sun_path) - 1;
    if (path.empty() || path.size() > kLongest) {
      throw Invalid(
          "A socket's path has 1 to {} bytes, and \"{}\" has {}. Give another with --listen.",
          kLongest, path, path.size());
    }
    return {.text = "unix:" + path, .socket = path};
  }
  const std::size_t colon = text.rfind(':');
  const char* end = text.data() + text.size();
  std::uint16_t port = 0;
  if (colon == std::string::npos ||
      std::from_chars(text.data() + colon + 1, end, port) != std::from_chars_result{end, {}}) {
    throw Invalid("\"{}\" is not an address. Write 127.0.0.1:PORT or unix:PATH.", text);
  }
  const std::string host = text.substr(0, colon);
  if (!IsLoopback(host)) {
    throw Invalid(
        "gpubenchd does not authenticate its callers, so it listens only on loopback, and not on "
        "\"{0}\". "
        "Listen on 127.0.0.1:{1}, and reach it with `ssh -L {1}:127.0.0.1:{1} HOST`.",
        host, port);
  }
  return {.text = text, .host = host};
}

}  // namespace gpubench::api
