// JSON as benchmarks write it: with bare NaNs, and between lines of a log.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "proto/common/error.h"

namespace gpubench::importers {

class JsonText;

// A value of a JsonText, or the lack of one. Asking for what is not there gives nothing, not an
// error.
class Json {
 public:
  Json() = default;

  explicit operator bool() const { return value_ != nullptr; }
  bool IsObject() const;
  bool IsArray() const;
  bool IsTrue() const;
  bool IsFalse() const;

  // A null counts as missing.
  Json operator[](std::string_view key) const;
  std::vector<Json> Items() const;
  // In the file's order, with any key that it repeats.
  std::vector<std::pair<std::string, Json>> Members() const;

  // Those of an object's members that are numbers, but for the keys in `skipped`.
  std::vector<std::pair<std::string, double>> NumbersBut(
      std::span<const std::string_view> skipped) const;

  // A string, or a number as it is written.
  std::string Text() const;
  // Of a number, or of a string that holds one. It may be NaN or infinite.
  std::optional<double> Number() const;
  // Throws if this is not that; `parent` gives the place if it is missing.
  double RequireNumber(std::string_view what, Json parent) const;

  bool OnOneLine() const;

  // An Error that starts with the line and column.
  template <typename... Args>
  Error Wrong(fmt::format_string<Args...> format, Args&&... args) const {
    return Invalid("{}{}", Place(), fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  friend class JsonText;

  Json(const JsonText* text, const void* value) : text_(text), value_(value) {}
  // Of the first or the last string or number in it.
  std::optional<std::size_t> Offset(bool last) const;
  std::string Place() const;

  const JsonText* text_ = nullptr;
  const void* value_ = nullptr;
};

class JsonText {
 public:
  // Parses every object or array of results that starts a line. Throws an Error with the line and
  // column if one is broken. `text` must outlive it.
  explicit JsonText(std::string_view text);
  JsonText(const JsonText&) = delete;
  JsonText& operator=(const JsonText&) = delete;
  ~JsonText();

  const std::vector<Json>& documents() const { return documents_; }

 private:
  friend class Json;
  struct Values;

  // Returns where it ends.
  std::size_t Parse(std::size_t start);
  std::string PlaceOf(std::size_t offset) const;

  std::string_view text_;
  // Strings are unescaped where they lie in this copy, so each knows its place.
  std::string copy_;
  std::unique_ptr<Values> values_;
  std::vector<Json> documents_;
};

}  // namespace gpubench::importers
