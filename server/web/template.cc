#include "server/web/template.h"

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>
#include <span>
#include <utility>

#include "proto/common/error.h"

namespace gpubench::web {
namespace {

void AppendEscaped(std::string_view text, std::string& html) {
  static const std::map<char, std::string_view> kEntities = {
      {'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&apos;"}};
  for (const char& c : text) {
    const auto entity = kEntities.find(c);
    html += entity == kEntities.end() ? std::string_view(&c, 1) : entity->second;
  }
}

}  // namespace

Templates::Templates(const std::map<std::string, std::string>& texts) {
  for (const auto& [name, text] : texts) {
    std::string_view rest = text;
    parsed_[name] = Parse(rest, "");
  }
}

// Takes `text` up to the end of `section`, or all of it if that is empty.
std::vector<Templates::Part> Templates::Parse(std::string_view& text, const std::string& section) {
  std::vector<Part> parts;
  while (true) {
    parts.push_back({.text = std::string(text.substr(0, text.find("{{")))});
    text.remove_prefix(parts.back().text.size());
    if (text.empty() && section.empty()) return parts;
    const std::string_view closing = text.starts_with("{{{") ? "}}}" : "}}";
    const std::size_t end = text.find(closing);
    if (end == std::string_view::npos)
      throw Error(Code::kInternal, "A template does not close {}{:.40}.", section, text);
    std::string name(text.substr(2, end - 2));
    text.remove_prefix(end + closing.size());
    const char kind = name.find_first_of("#^>{/") == 0 ? name[0] : '=';
    if (kind != '=') name.erase(0, 1);
    if (kind == '/' && name == section) return parts;
    if (kind == '/') throw Error(Code::kInternal, "A template closes {} out of turn.", name);
    parts.push_back(
        {kind, name, kind == '#' || kind == '^' ? Parse(text, name) : std::vector<Part>()});
  }
}

const Data& Templates::Find(const std::string& name, const Scopes& scopes) {
  static const Data kMissing;
  if (name == ".") return *scopes.back();
  for (const Data* scope : boost::adaptors::reverse(scopes)) {
    const auto* object = std::get_if<std::shared_ptr<const Object>>(&scope->value_);
    if (object == nullptr) continue;
    if (const auto found = (*object)->find(name); found != (*object)->end()) return found->second;
  }
  return kMissing;
}

void Templates::Write(const std::vector<Part>& parts, Scopes& scopes, std::string& html,
                      const Sink& sink) const {
  constexpr std::size_t kPieceBytes = 1 << 19;
  if (html.size() > kPieceBytes) sink(std::exchange(html, {}));
  for (const Part& part : parts) {
    if (part.kind == 0) html += part.text;
    if (part.kind == '>') Write(parsed_.at(part.text), scopes, html, sink);
    if (part.kind == 0 || part.kind == '>') continue;

    const Data& value = Find(part.text, scopes);
    if (const auto* text = std::get_if<std::string>(&value.value_)) {
      if (part.kind == '{') html += *text;
      if (part.kind == '=') AppendEscaped(*text, html);
    }
    std::span<const Data> items(&value, 1);
    if (const auto* list = std::get_if<std::shared_ptr<const List>>(&value.value_)) items = **list;
    if (const auto* truth = std::get_if<bool>(&value.value_); truth != nullptr && !*truth)
      items = {};
    if (part.kind == '^' && items.empty()) Write(part.inner, scopes, html, sink);
    if (part.kind != '#') continue;
    const auto write = [&](const Data& item) {
      scopes.push_back(&item);
      Write(part.inner, scopes, html, sink);
      scopes.pop_back();
    };
    if (const auto* lazy = std::get_if<LazyList>(&value.value_)) {
      (*lazy)(write);
    } else {
      std::ranges::for_each(items, write);
    }
  }
}

void Templates::Render(const std::string& name, const Data& values, const Sink& sink) const {
  Scopes scopes = {&values};
  std::string html;
  Write(parsed_.at(name), scopes, html, sink);
  sink(html);
}

std::string Templates::Render(const std::string& name, const Data& values) const {
  std::string html;
  Render(name, values, [&](const std::string& piece) { html += piece; });
  return html;
}

}  // namespace gpubench::web
