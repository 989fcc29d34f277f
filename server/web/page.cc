#include "server/web/page.h"

#include <absl/strings/escaping.h>

#include <boost/algorithm/hex.hpp>
#include <map>

#include "proto/common/digest.h"
#include "proto/common/process.h"

namespace gpubench::web {
namespace {

namespace fs = std::filesystem;

fs::path Shared() { return InstallPrefix() / "share/gpubench/web"; }

Templates ReadTemplates() {
  std::map<std::string, std::string> texts;
  for (const fs::path& file : fs::directory_iterator(Shared() / "templates"))
    texts[file.filename()] = ReadFile(file);
  return Templates(texts);
}

void Render(Page page, const Sink& sink) {
  static const Templates templates = ReadTemplates();
  page.values.emplace("title", page.title);
  page.values.emplace("is_" + page.name, true);
  page.values.emplace("version", GPUBENCH_VERSION);
  const Data values(std::move(page.values));
  for (const std::string& name : {std::string("top"), page.name, std::string("bottom")})
    templates.Render(name + ".html", values, sink);
}

// How a policy names a script or a style that stands in the page.
std::string Source(const std::string& content) {
  return fmt::format("'sha256-{}'", absl::Base64Escape(boost::algorithm::unhex(Digest(content))));
}

}  // namespace

const Asset* FindAsset(const std::string& name) {
  constexpr const char* kScript = "text/javascript; charset=utf-8";
  static const std::map<std::string, Asset> assets = {
      {"charts.js", {kScript, ReadFile(Shared() / "charts.js")}},
      {"page.js", {kScript, ReadFile(Shared() / "page.js")}},
      {"style.css", {"text/css; charset=utf-8", ReadFile(Shared() / "style.css")}}};
  const auto found = assets.find(name);
  return found == assets.end() ? nullptr : &found->second;
}

std::string RenderForSite(Page page, const std::string& root, const std::string& user) {
  page.values.emplace("site", true);
  page.values.emplace("root", root);
  page.values.emplace("user", IfAny(user));
  page.values.emplace("refreshes", page.refreshes);
  std::string html;
  Render(std::move(page), [&](const std::string& piece) { html += piece; });
  return html;
}

void RenderAlone(Page page, const Sink& sink) {
  const std::string& style = FindAsset("style.css")->content;
  const std::string script = FindAsset("charts.js")->content + FindAsset("page.js")->content;
  page.values.emplace("own_style", style);
  page.values.emplace("own_script", script);
  page.values.emplace("policy", fmt::format("default-src 'none'; script-src {}; style-src {}; "
                                            "img-src data:; form-action 'none'; base-uri 'none'",
                                            Source(script), Source(style)));
  Render(std::move(page), sink);
}

}  // namespace gpubench::web
