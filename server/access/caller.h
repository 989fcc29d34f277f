// Who a caller is, and what they may do.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "gpubench/v1/admin.pb.h"
#include "gpubench/v1/run.pb.h"
#include "storage/database.h"

namespace gpubench::access {

// Each method that can refuse throws an Error with kPermissionDenied.
class Caller {
 public:
  // `digest` is that of the token's secret.
  explicit Caller(v1::Token token, std::string digest = "")
      : token_(std::move(token)), digest_(std::move(digest)) {}

  // Whoever can open the daemon's own socket has its account already.
  static Caller Operator(const std::string& name);

  const v1::Token& token() const { return token_; }
  const std::string& name() const { return token_.user(); }
  bool Has(v1::Role role) const { return token_.role() >= role; }
  bool Sees(const std::string& project) const;

  // `what` is such as "Posting sources".
  void Require(v1::Role role, std::string_view what) const;
  // For a call of the service, by its name. One that has no rule is refused to all.
  void RequireCall(std::string_view call) const;
  void RequireProject(const std::string& project) const;
  // Does not tell the run's project.
  void RequireRun(const v1::Run& run) const;

  // The project to look in, for a request's field in which empty means any.
  std::optional<std::string> Within(const std::string& project) const;

  // For a caller who is remembered. Throws as Authenticate() does, if the token no longer works.
  void Recheck(storage::Database& db) const;

 private:
  v1::Token token_;
  std::string digest_;
};

// `header` is "Bearer SECRET". Throws an Error with kUnauthenticated, which never quotes it.
Caller Authenticate(storage::Database& db, std::string_view header);

// Whether it has neither expired nor been revoked.
bool Works(const v1::Token& token);

// Checks tokens, for whoever may have no other access to the database. Thread-safe.
class Authenticator {
 public:
  explicit Authenticator(storage::Database& db) : db_(db) {}

  Caller Identify(std::string_view header) const { return Authenticate(db_, header); }
  void Recheck(const Caller& caller) const { caller.Recheck(db_); }

 private:
  storage::Database& db_;
};

// 48 hex digits that nobody can guess.
std::string RandomSecret();

}  // namespace gpubench::access
