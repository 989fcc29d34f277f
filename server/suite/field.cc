#include "server/suite/field.h"

#include <re2/re2.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "proto/common/text.h"

namespace gpubench::suite {

toml::table ParseToml(const std::string& text, const std::string& path) {
  constexpr std::size_t kMaxBytes = 1 << 20;
  if (text.size() > kMaxBytes) throw Invalid("{}: a TOML file may have 1 MiB at most.", path);
  // toml++ recurses once for each part of a dotted key, with no limit of its own.
  static const RE2 kDeepKey(R"((?:(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')[ \t]*\.[ \t]*){32})",
                            RE2::Latin1);
  if (RE2::PartialMatch(text, kDeepKey))
    throw Invalid("{}: a key may have 32 parts at most.", path);
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    throw Invalid("{}:{}: {}", path, error.source().begin.line, error.description());
  }
}

Place Field::place() const {
  const std::size_t own = node_->source().begin.line;
  return fmt::format("{}:{}{}{}", file_->path,
                     file_->lines.contains(own) ? file_->lines.at(own) : own,
                     key_.empty() ? "" : ": ", key_);
}

const toml::table& Field::Table() const {
  if (!node_->is_table()) throw Wrong("expected a table, as in {{ key = value }}.");
  return *node_->as_table();
}

Field Field::Child(const toml::node& node, std::string_view key) const {
  return {node, *file_, fmt::format("{}{}{}", key_, key_.empty() ? "" : ".", key)};
}

std::vector<std::pair<std::string, Field>> Field::Entries() const {
  constexpr std::size_t kMaxKeys = 1000;
  if (Table().size() > kMaxKeys) throw Wrong("a table may have {} keys at most.", kMaxKeys);
  std::vector<std::pair<std::string, Field>> entries;
  for (const auto& [key, node] : Table()) entries.emplace_back(key.str(), Child(node, key.str()));
  std::ranges::sort(entries, {}, [](const auto& entry) {
    const toml::source_position& begin = entry.second.node_->source().begin;
    return std::pair(begin.line, begin.column);
  });
  return entries;
}

std::optional<Field> Field::Find(std::string_view key) const {
  const toml::node* node = Table().get(key);
  return node == nullptr ? std::nullopt : std::optional(Child(*node, key));
}

Field Field::Require(std::string_view key) const {
  if (std::optional<Field> field = Find(key)) return *field;
  throw Wrong("`{}` is missing.", key);
}

void Field::Allow(const std::vector<std::string>& keys) const {
  for (const auto& [key, field] : Entries()) {
    if (std::ranges::count(keys, key) == 0) {
      throw field.Wrong("{}", UnknownName("key", key, "keys here", keys));
    }
  }
}

std::vector<Field> Field::Items() const {
  if (!node_->is_array()) return {*this};
  std::vector<Field> items;
  for (const toml::node& item : *node_->as_array()) items.emplace_back(item, *file_, key_);
  return items;
}

std::string Field::String() const {
  if (!node_->is_string()) throw Wrong("expected a string in quotes.");
  const std::string& text = node_->as_string()->get();
  if (text.find('\0') != std::string::npos) throw Wrong("a string cannot hold a NUL character.");
  return text;
}

bool Field::Bool() const {
  if (!node_->is_boolean()) throw Wrong("expected true or false, without quotes.");
  return node_->as_boolean()->get();
}

double Field::Number() const {
  // toml++ gives no double for an integer that a double would round.
  const std::optional<double> number = node_->value<double>();
  if (!number || !std::isfinite(*number)) {
    throw Wrong("expected a finite number without quotes; whole numbers are exact up to 2^53.");
  }
  return *number;
}

double Field::Percent() const {
  if (!node_->is_string()) throw Wrong(R"(expected a percentage in quotes, such as "2%".)");
  return At(place(), [&] { return ParsePercent(String()); });
}

Seconds Field::Duration() const {
  if (!node_->is_string()) throw Wrong(R"(expected a duration in quotes, such as "30s".)");
  return At(place(), [&] { return ParseDuration(String()); });
}

Expression Field::Expr() const {
  if (node_->is_boolean()) return {{.value = Bool() ? 1.0 : 0.0}, place(), fmt::to_string(Bool())};
  if (node_->is_number()) return {{.value = Number()}, place(), fmt::to_string(Number())};
  if (!node_->is_string()) throw Wrong("expected a number, or an expression in quotes.");
  std::string text = String();
  // People who have written "{dtype}" for a type write "{rows}" for a number too.
  std::ranges::replace(text, '{', '(');
  std::ranges::replace(text, '}', ')');
  // Text that is copied from a web page has no-break spaces.
  boost::algorithm::replace_all(text, "\u00a0", " ");
  return {At(place(), [&] { return ParseExpression(text); }), place(), text};
}

Template Field::Text() const {
  const std::string text = String();
  Template result{.place = place()};
  std::size_t at = 0;
  for (std::size_t open = text.find('{'); open != std::string::npos; open = text.find('{', at)) {
    const std::size_t close = text.find('}', open);
    if (close == std::string::npos) throw Wrong(R"(the "{{" in "{}" is never closed.)", text);
    result.texts.push_back(text.substr(at, open - at));
    result.expressions.push_back(
        At(result.place, [&] { return ParseExpression(text.substr(open + 1, close - open - 1)); }));
    at = close + 1;
  }
  result.texts.push_back(text.substr(at));
  return result;
}

PlacedError Field::UnknownWord(const std::vector<std::string>& words) const {
  return Wrong("{}", UnknownName("value", String(), "values", words));
}

}  // namespace gpubench::suite
