// The part of Mustache that the pages use.
//
//   {{name}}               a text, escaped for HTML; {{.}} is the innermost section's own value
//   {{{name}}}             a text as it is
//   {{#name}}...{{/name}}  once for each item of a list, and once for any other value but false
//   {{^name}}...{{/name}}  once if that would give nothing
//   {{>file}}              another template
//
// A name is looked up from the innermost section outwards. One that is not found is false.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace gpubench::web {

class Data;
using Object = std::map<std::string, Data>;
using List = std::vector<Data>;
// A list that is too long to hold. It calls `take` for each item, whenever a template comes to it.
using LazyList = std::function<void(const std::function<void(const Data&)>& take)>;
// Is given a page's text, piece by piece.
using Sink = std::function<void(const std::string&)>;

// A value for a template. Copies share their lists and objects.
class Data {
 public:
  Data() = default;
  Data(bool truth) : value_(truth) {}
  Data(std::string text) : value_(std::move(text)) {}
  Data(const char* text) : value_(std::string(text)) {}
  Data(List list) : value_(std::make_shared<const List>(std::move(list))) {}
  Data(LazyList list) : value_(std::move(list)) {}
  Data(Object object) : value_(std::make_shared<const Object>(std::move(object))) {}

 private:
  friend class Templates;

  std::variant<bool, std::string, std::shared_ptr<const List>, std::shared_ptr<const Object>,
               LazyList>
      value_;
};

// Thread-safe.
class Templates {
 public:
  // `texts` maps names to templates. Throws Error for a tag or a section that is not closed.
  explicit Templates(const std::map<std::string, std::string>& texts);

  void Render(const std::string& name, const Data& values, const Sink& sink) const;
  std::string Render(const std::string& name, const Data& values) const;

 private:
  struct Part {
    // '#', '^', '>', '{', '=' for an escaped text, or 0 for the template's own text.
    char kind = 0;
    // The name in the tag, or else the template's own text.
    std::string text;
    std::vector<Part> inner = {};
  };
  using Scopes = std::vector<const Data*>;

  static std::vector<Part> Parse(std::string_view& text, const std::string& section);
  static const Data& Find(const std::string& name, const Scopes& scopes);
  void Write(const std::vector<Part>& parts, Scopes& scopes, std::string& html,
             const Sink& sink) const;

  std::map<std::string, std::vector<Part>> parsed_;
};

}  // namespace gpubench::web
