// Signed-in browsers. A cookie names a session and is no token, so all that it gives is reading.
#pragma once

#include <chrono>
#include <cstddef>
#include <list>
#include <mutex>
#include <optional>
#include <string>

#include "server/access/caller.h"

namespace gpubench::web {

// Secrets that stand for callers for a time, or until the daemon ends. Thread-safe.
class Sessions {
 public:
  explicit Sessions(std::chrono::seconds lifetime) : lifetime_(lifetime) {}

  std::chrono::seconds lifetime() const { return lifetime_; }

  // Gives the secret. A token has so many at most, beyond which its oldest ends.
  static constexpr std::size_t kMostOfAToken = 50;
  std::string Begin(const runs::Caller& caller);

  std::optional<runs::Caller> Find(const std::string& secret);
  // As Find(), after which it has ended.
  std::optional<runs::Caller> End(const std::string& secret);

 private:
  struct Session {
    std::string digest;
    runs::Caller caller;
    std::chrono::steady_clock::time_point end;
  };

  std::optional<runs::Caller> Look(const std::string& secret, bool ends);

  const std::chrono::seconds lifetime_;
  std::mutex mutex_;
  // Oldest first.
  std::list<Session> sessions_;
};

}  // namespace gpubench::web
