#include "server/web/sessions.h"

#include <algorithm>

#include "proto/common/digest.h"
#include "server/access/caller.h"

namespace gpubench::web {

std::string Sessions::Begin(const access::Caller& caller) {
  const MutexLock lock(mutex_);
  const auto now = std::chrono::steady_clock::now();
  sessions_.remove_if([&](const Session& session) { return session.end < now; });
  const auto is_own = [&](const Session& session) {
    return session.caller.token().name() == caller.token().name();
  };
  if (std::cmp_greater_equal(std::ranges::count_if(sessions_, is_own), kMostOfAToken))
    sessions_.erase(std::ranges::find_if(sessions_, is_own));
  std::string secret = access::RandomSecret();
  sessions_.push_back({Digest(secret), caller, now + lifetime_});
  return secret;
}

std::optional<access::Caller> Sessions::Find(const std::string& secret) {
  return Look(secret, false);
}

std::optional<access::Caller> Sessions::End(const std::string& secret) {
  return Look(secret, true);
}

std::optional<access::Caller> Sessions::Look(const std::string& secret, bool ends) {
  const MutexLock lock(mutex_);
  // By digests, so that the time which this takes says nothing about a secret.
  const auto found = std::ranges::find(sessions_, Digest(secret), &Session::digest);
  if (found == sessions_.end() || found->end < std::chrono::steady_clock::now())
    return std::nullopt;
  access::Caller caller = found->caller;
  if (ends) sessions_.erase(found);
  return caller;
}

}  // namespace gpubench::web
