#include "server/web/visit.h"

#include <fmt/ranges.h>

#include <cctype>
#include <charconv>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/words.h"

namespace gpubench::web {
namespace {

// httplib's own function for this differs from version to version.
std::string PercentEncoded(const std::string& text) {
  std::string encoded;
  for (const unsigned char c : text) {
    const bool is_plain = std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.' || c == '~';
    encoded += is_plain ? std::string(1, c) : fmt::format("%{:02X}", c);
  }
  return encoded;
}

}  // namespace

std::string Route::Text() const {
  std::string text = path;
  for (const auto& [name, value] : query) {
    if (value.empty()) continue;
    text += fmt::format("{}{}={}", text == path ? '?' : '&', PercentEncoded(name),
                        PercentEncoded(value));
  }
  return text;
}

std::string Visit::Get(const std::string& name) const {
  const auto found = route.query.find(name);
  return found == route.query.end() ? "" : found->second;
}

std::uint32_t Visit::Whole(const std::string& name, std::uint32_t by_default) const {
  const std::string text = Get(name);
  const char* end = text.data() + text.size();
  std::uint32_t number = by_default;
  const auto [stop, error] = std::from_chars(text.data(), end, number);
  if (!text.empty() && (stop != end || error != std::errc() || number == 0))
    throw Invalid(R"({}: "{}" is not a whole number from 1 up.)", name, Abridge(text, 100));
  return number;
}

std::string Visit::LinkWith(Query changes) const {
  changes.emplace("page", "");
  changes.insert(route.query.begin(), route.query.end());
  return Link({route.path, std::move(changes)});
}

Route RunRoute(std::int64_t id) { return {fmt::format("/runs/{}", id)}; }

Route DiffRoute(std::int64_t id, Query query) {
  return {fmt::format("/runs/{}/diff", id), std::move(query)};
}

Route HistoryRoute(const v1::Run& run, const std::string& case_name, const std::string& metric,
                   v1::Timer timer) {
  return {"/history",
          {{"case", case_name},
           {"metric", metric == "time" ? "" : metric},
           {"project", run.project()},
           {"device", run.device_model()},
           {"mode", Word(run.config().mode())},
           {"timer", Word(timer)}}};
}

Route RouteOf(const v1::View& view, std::int64_t id) {
  if (!view.has_diff())
    return {RunRoute(id).path, {{"side", view.side() == v1::SIDE_BASELINE ? "baseline" : ""}}};
  const v1::View::Diff& diff = view.diff();
  const auto flag = [](bool on) { return on ? "1" : ""; };
  return DiffRoute(
      id,
      {{"baseline", diff.baseline()},
       {"baseline_run", diff.has_baseline_run() ? std::to_string(diff.baseline_run()) : ""},
       {"threshold", diff.has_threshold() ? fmt::format("{:.12g}%", 100 * diff.threshold()) : ""},
       {"strict", flag(diff.strict())},
       {"fail_on", fmt::to_string(fmt::join(diff.fail_on(), ","))},
       {"force", flag(diff.force())},
       {"allow_missing_baseline", flag(diff.allow_missing_baseline())},
       {"gate", flag(diff.gate())}});
}

}  // namespace gpubench::web
