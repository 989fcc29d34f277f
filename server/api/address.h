// Where a daemon may listen.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace gpubench::api {

struct Address {
  // "unix:PATH" or "HOST:PORT".
  std::string text;
  // One of these two is set.
  std::optional<std::filesystem::path> socket;
  std::string host;
};

// Takes "unix:PATH" or "HOST:PORT". Throws Error for any host but loopback, since callers are not
// authenticated and whoever can submit a kernel runs code on this machine.
Address ParseAddress(const std::string& text);

}  // namespace gpubench::api
