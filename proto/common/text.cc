#include "proto/common/text.h"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <cctype>
#include <numeric>
#include <utility>

namespace gpubench {
namespace {

std::size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string ValidUtf8(std::string_view bytes) {
  return boost::locale::conv::utf_to_utf<char>(bytes.data(), bytes.data() + bytes.size());
}

std::string Abridge(std::string_view text, std::size_t limit) {
  if (text.size() <= limit) return ValidUtf8(text);
  const std::size_t half = limit / 2 - std::min<std::size_t>(limit / 2, 20);
  return fmt::format("{}\n[{} bytes left out]\n{}", ValidUtf8(text.substr(0, half)),
                     text.size() - 2 * half, ValidUtf8(text.substr(text.size() - half)));
}

std::string Lower(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return lower;
}

bool GlobMatches(const std::string& pattern, const std::string& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

std::string UnknownName(std::string_view noun, std::string_view name, std::string_view plural,
                        const std::vector<std::string>& valid) {
  constexpr std::size_t kLongestName = 200;
  constexpr std::size_t kMostListed = 40;
  const std::string shown = ValidUtf8(name.substr(0, kLongestName));
  std::string message = fmt::format(R"(unknown {} "{}".)", noun, shown);
  if (valid.empty()) return message + fmt::format(" There are no {}.", plural);

  const auto distance = [lower = Lower(shown)](const std::string& other) {
    return EditDistance(lower, Lower(other));
  };
  const std::string& nearest = *std::ranges::min_element(valid, {}, distance);
  const bool close = distance(nearest) <= std::max(shown.size(), nearest.size()) * 2 / 3;
  if (close) message += fmt::format(R"( Did you mean "{}"?)", nearest);
  const auto listed_end = valid.begin() + std::min(valid.size(), kMostListed);
  return message + fmt::format(" The {} are {}{}.", plural,
                               fmt::join(valid.begin(), listed_end, ", "),
                               listed_end == valid.end() ? "" : " and more");
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    if (!part.empty()) parts.emplace_back(part);
    text.remove_prefix(std::min(text.size(), part.size() + 1));
  }
  return parts;
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string joined;
  for (const std::string& part : parts) {
    if (!joined.empty() && !part.empty()) joined += separator;
    joined += part;
  }
  return joined;
}

std::string Count(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace gpubench
