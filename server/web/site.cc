#include "server/web/site.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <mutex>

#include "proto/common/digest.h"
#include "proto/common/text.h"
#include "server/access/caller.h"
#include "server/web/pages/pages.h"

namespace gpubench::web {
namespace {

constexpr const char* kPlainText = "text/plain; charset=utf-8";
constexpr std::string_view kAssets = "/assets/";

int StatusOf(Code code) {
  switch (code) {
    case Code::kInvalidArgument:
      return 400;
    case Code::kUnauthenticated:
      return 401;
    case Code::kPermissionDenied:
      return 403;
    case Code::kNotFound:
      return 404;
    case Code::kFailedPrecondition:
      return 409;
    default:
      return 500;
  }
}

Page PageOf(const Visit& visit) {
  const std::vector<std::string> parts = Split(visit.route.path, '/');
  const auto is = [&](std::size_t count, const char* first) {
    return parts.size() == count && parts[0] == first;
  };
  if (parts.empty()) return PoolPage(visit);
  if (is(1, "runs")) return RunsPage(visit);
  if (is(1, "history")) return HistoryPage(visit);
  if (is(2, "runs")) return RunPage(visit, parts[1]);
  if (is(3, "runs") && parts[2] == "diff") return DiffPage(visit, parts[1]);
  throw Error(Code::kNotFound, "There is no such page.");
}

// Only such a path is put into a link or a header, so that neither can lead to another site.
bool IsPlain(const std::string& path) {
  return path.starts_with('/') && !path.starts_with("//") &&
         std::ranges::all_of(path, [](unsigned char c) {
           return std::isalnum(c) != 0 ||
                  std::string_view("/._-:").find(c) != std::string_view::npos;
         });
}

std::string Take(Query& query, const std::string& name) {
  const auto entry = query.extract(name);
  return entry ? entry.mapped() : "";
}

}  // namespace

Site::Site(const access::Authenticator& authenticator, query::Queries& queries,
           const admin::StatusReader& status, bool is_private)
    : authenticator_(authenticator),
      queries_(queries),
      status_(status),
      root_(is_private ? "/" + access::RandomSecret().substr(0, 32) : "") {}

// A browser sends a host's cookies to all of its ports, and so to other daemons too.
std::string Site::CookieName() const { return "gpubench-" + Digest(origin_).substr(0, 8); }

std::string Site::SessionOf(const Request& request) const {
  const std::string start = CookieName() + "=";
  for (std::string cookie : Split(request.cookies, ';')) {
    boost::algorithm::trim(cookie);
    if (cookie.starts_with(start)) return cookie.substr(start.size());
  }
  return "";
}

access::Caller Site::Identify(const Request& request) {
  if (is_private()) return access::Caller::Operator("");
  if (!request.authorization.empty()) return authenticator_.Identify(request.authorization);
  const std::optional<access::Caller> caller = sessions_.Find(SessionOf(request));
  if (!caller) throw Error(Code::kUnauthenticated, "This daemon needs a token.");
  authenticator_.Recheck(*caller);
  return *caller;
}

// Signs in or out, and goes on to the same page without the secret in its URL.
Response Site::Enter(Request request) {
  Query& query = request.route.query;
  std::optional<access::Caller> caller = tickets_.End(Take(query, "ticket"));
  const std::string token = boost::algorithm::trim_copy(Take(query, "token"));
  const bool leaves = !Take(query, "leave").empty() && request.is_post;
  if (request.is_post && !leaves) caller = authenticator_.Identify("Bearer " + token);
  Response response{.status = 303, .headers = {{"Location", request.route.Text()}}};
  if (caller || leaves) {
    sessions_.End(SessionOf(request));
    response.headers["Set-Cookie"] = fmt::format(
        "{}={}; Max-Age={}; Path=/; HttpOnly; SameSite=Lax{}", CookieName(),
        caller ? sessions_.Begin(*caller) : "", caller ? sessions_.lifetime().count() : 0,
        origin_.starts_with("https:") ? "; Secure" : "");
  }
  return response;
}

Response Site::Serve(const access::Caller& caller, const Route& route) {
  last_visit_ = std::chrono::steady_clock::now();
  if (route.path != "/metrics") {
    const std::scoped_lock turn(pages_);
    const Visit visit{queries_, status_, caller, route, root_};
    return {.body = RenderForSite(PageOf(visit), root_, caller.name())};
  }
  caller.RequireCall("GetStatus");
  return {.type = "text/plain; version=0.0.4; charset=utf-8", .body = status_.Metrics(caller)};
}

Response Site::Answer(Request request) {
  std::string& path = request.route.path;
  if (request.is_another_user || Digest(path.substr(0, root_.size())) != Digest(root_)) {
    return {403, kPlainText,
            "This is a private daemon, and that link is not yours or is from before its last "
            "start. `gpubench open` gives one that works.\n"};
  }
  path.erase(0, root_.size());
  if (path.empty()) path = "/";
  std::string user;
  try {
    if (!IsPlain(path)) throw Error(Code::kNotFound, "There is no such page.");
    // The form that signs in needs these too.
    if (const Asset* asset =
            path.starts_with(kAssets) ? FindAsset(path.substr(kAssets.size())) : nullptr)
      return {200, asset->type, asset->content, {{"Cache-Control", "private, max-age=600"}}};
    if (!is_private() && (request.is_post || request.route.query.contains("ticket")))
      return Enter(request);
    const access::Caller caller = Identify(request);
    user = caller.name();
    return Serve(caller, request.route);
  } catch (const Error& error) {
    Response response{.status = StatusOf(error.code())};
    const bool is_stranger = error.code() == Code::kUnauthenticated;
    if (is_stranger) response.headers["WWW-Authenticate"] = "Bearer";
    if (is_stranger && request.is_post) spdlog::warn("A sign-in was refused: {:?}", error.what());
    if (path == "/metrics") return {response.status, kPlainText, error.what(), response.headers};
    response.body = RenderForSite({is_stranger ? "sign_in" : "error",
                                   is_stranger ? "Sign in" : "That cannot be shown",
                                   {{"message", error.what()}}},
                                  root_, user);
    return response;
  }
}

Route Site::Resolve(const access::Caller& caller, const v1::View& view) {
  return RouteOf(view, queries_.Find(caller, view.run()).id());
}

std::string Site::Link(const access::Caller& caller, const v1::GetLinkRequest& request) {
  Route route = request.has_view() ? Resolve(caller, request.view()) : Route{"/"};
  if (origin_.empty()) return "";
  if (request.sign_in() && !is_private()) route.query["ticket"] = tickets_.Begin(caller);
  return origin_ + root_ + route.Text();
}

void Site::Report(const access::Caller& caller, const v1::View& view, const Sink& sink) {
  const Visit visit{queries_, status_, caller, Resolve(caller, view), std::nullopt};
  RenderAlone(PageOf(visit), sink);
}

}  // namespace gpubench::web
