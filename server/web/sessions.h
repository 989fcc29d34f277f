// Signed-in browsers. A cookie names a session and is no token, so all that it gives is reading.
#pragma once

#include <chrono>
#include <cstddef>
#include <list>
#include <optional>
#include <string>

#include "proto/common/mutex.h"
#include "server/access/caller.h"

namespace gpubench::web {

// Secrets that stand for callers for a time, or until the daemon ends. Thread-safe.
class Sessions {
 public:
  explicit Sessions(std::chrono::seconds lifetime) : lifetime_(lifetime) {}

  std::chrono::seconds lifetime() const { return lifetime_; }

  // Gives the secret. A token has so many at most, beyond which its oldest ends.
  static constexpr std::size_t kMostOfAToken = 50;
  std::string Begin(const access::Caller& caller);

  std::optional<access::Caller> Find(const std::string& secret);
  // As Find(), after which it has ended.
  std::optional<access::Caller> End(const std::string& secret);

 private:
  struct Session {
    std::string digest;
    access::Caller caller;
    std::chrono::steady_clock::time_point end;
  };

  std::optional<access::Caller> Look(const std::string& secret, bool ends);

  const std::chrono::seconds lifetime_;
  Mutex mutex_;
  // Oldest first.
  std::list<Session> sessions_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gpubench::web
