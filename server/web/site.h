// The dashboard: who may see it, and which page a URL means. It changes nothing in the daemon.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <string>

#include "server/common/throttle.h"
#include "server/web/sessions.h"
#include "server/web/template.h"
#include "server/web/visit.h"

namespace gpubench::web {

struct Request {
  Route route;
  // A POST carries the form that signs in or out, whose fields are in `route`.
  bool is_post = false;
  std::string authorization;
  std::string cookies;
  // Whether it is known to come from another account of this machine.
  bool is_another_user = false;
};

struct Response {
  int status = 200;
  std::string type = "text/html; charset=utf-8";
  std::string body = {};
  std::map<std::string, std::string> headers = {};
};

// Thread-safe.
class Site {
 public:
  // A private site has no tokens. Its URLs hold a secret instead.
  Site(const access::Authenticator& authenticator, query::Queries& queries,
       const admin::StatusReader& status, bool is_private);

  bool is_private() const { return !root_.empty(); }

  // Such as "https://gpu1:7421". Without one, there are no links. Comes before any other call.
  void SetOrigin(std::string origin) { origin_ = std::move(origin); }

  // Every failure is a response.
  Response Answer(Request request);

  // As GetLink and ReadReport in service.proto.
  std::string Link(const access::Caller& caller, const v1::GetLinkRequest& request);
  void Report(const access::Caller& caller, const v1::View& view, const Sink& sink);

  std::chrono::steady_clock::time_point last_visit() const { return last_visit_; }

 private:
  Route Resolve(const access::Caller& caller, const v1::View& view);
  std::string CookieName() const;
  std::string SessionOf(const Request& request) const;
  access::Caller Identify(const Request& request);
  Response Enter(Request request);
  Response Serve(const access::Caller& caller, const Route& route);

  const access::Authenticator& authenticator_;
  query::Queries& queries_;
  const admin::StatusReader& status_;
  const std::string root_;
  std::string origin_;
  Throttle pages_;
  Sessions tickets_{std::chrono::minutes(1)};
  Sessions sessions_{std::chrono::days(30)};
  std::atomic<std::chrono::steady_clock::time_point> last_visit_;
};

}  // namespace gpubench::web
