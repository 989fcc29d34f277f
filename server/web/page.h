// From a page's values to its HTML. Only templates hold markup, and they escape every value.
#pragma once

#include <optional>
#include <string>

#include "server/web/template.h"

namespace gpubench::web {

// For a section of a template, to which even an empty string is true.
inline Data IfAny(const std::string& text) { return text.empty() ? Data(false) : Data(text); }

struct Page {
  // Its file in templates/, without ".html".
  std::string name;
  std::string title;
  Object values = {};
  // Whether what it shows is about to change.
  bool refreshes = false;
};

// As the site serves it: with links below `root`, for this user, who is empty before signing in.
std::string RenderForSite(Page page, const std::string& root, const std::string& user);

// As one file, with its scripts, its styles and its policy in it.
void RenderAlone(Page page, const Sink& sink);

// The policy that goes with RenderForSite().
constexpr const char* kSitePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'";

// A script or a style sheet that pages load.
struct Asset {
  const char* type;
  std::string content;
};

// Null if there is none of that name.
const Asset* FindAsset(const std::string& name);

}  // namespace gpubench::web
