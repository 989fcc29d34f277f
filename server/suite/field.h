// A value in a TOML file that knows its place, so that every complaint about it names it.
#pragma once

#include <toml++/toml.h>

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/suite/suite.h"

namespace gpubench::suite {

// Throws an Error with kInvalidArgument that names `path` and the line.
toml::table ParseToml(const std::string& text, const std::string& path);

// A TOML document's origin.
struct Origin {
  std::string path;
  // For a document that was made from that file: the file's line for some of the document's.
  std::map<std::size_t, std::size_t> lines = {};
};

// Every accessor throws a PlacedError if the value is not of the sort that it gives.
class Field {
 public:
  // `node` and `file` must outlive this and every Field that comes from it.
  Field(const toml::node& node, const Origin& file, std::string key = "")
      : node_(&node), file_(&file), key_(std::move(key)) {}

  const toml::node& node() const { return *node_; }
  Place place() const;

  template <typename... Args>
  PlacedError Wrong(fmt::format_string<Args...> format, Args&&... args) const {
    return {place(), fmt::format(format, std::forward<Args>(args)...)};
  }

  // A table's keys and values, in the order in which they were written.
  std::vector<std::pair<std::string, Field>> Entries() const;
  std::optional<Field> Find(std::string_view key) const;
  Field Require(std::string_view key) const;
  // Refuses a table that has any other key.
  void Allow(const std::vector<std::string>& keys) const;

  // An array's items. Any other value is a list of one.
  std::vector<Field> Items() const;

  std::string String() const;
  bool Bool() const;
  double Number() const;
  double Percent() const;
  Seconds Duration() const;
  // A number or a boolean as it is, or a string as an expression.
  Expression Expr() const;
  Template Text() const;

  // The value that goes with this string.
  template <typename T>
  T Choice(std::initializer_list<std::pair<std::string, T>> choices) const {
    std::vector<std::string> words;
    for (const auto& [word, value] : choices) {
      if (word == String()) return value;
      words.push_back(word);
    }
    throw UnknownWord(words);
  }

 private:
  const toml::table& Table() const;
  Field Child(const toml::node& node, std::string_view key) const;
  PlacedError UnknownWord(const std::vector<std::string>& words) const;

  const toml::node* node_;
  const Origin* file_;
  std::string key_;
};

}  // namespace gpubench::suite
