#include "server/importers/layout.h"

#include <re2/re2.h>

#include <algorithm>

#include "proto/common/text.h"

namespace gpubench::importers {
namespace {

// By its title, or else by a glob, or else by its number.
std::vector<std::size_t> ColumnsNamed(const Row& header, const std::string& name) {
  std::vector<std::size_t> found;
  for (int way = 0; way < 3 && found.empty(); ++way) {
    for (std::size_t i = 0; i < header.cells.size(); ++i) {
      if (way == 0   ? header[i] == name
          : way == 1 ? GlobMatches(Lower(name), Lower(header[i]))
                     : std::to_string(i + 1) == name)
        found.push_back(i);
    }
  }
  return found;
}

}  // namespace

std::vector<std::size_t> Layout::With(Role role) const {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].role == role) places.push_back(i);
  }
  return places;
}

Choices::Choices(const Row& header, const v1::ImportOptions& options)
    : lists_names(!options.name_columns().empty()), lists_values(!options.value_columns().empty()) {
  const auto choose = [&](const char* flag, const auto& names, Role role) {
    for (const std::string& name : names) {
      const std::vector<std::size_t> places = ColumnsNamed(header, name);
      if (places.empty())
        throw Invalid("{}: {}", flag, UnknownName("column", name, "columns", header.cells));
      for (const std::size_t place : places) {
        if (roles.try_emplace(place, role).first->second != role)
          throw Invalid("{} has {}, and so has another flag. Choose one.", flag, header[place]);
      }
    }
  };
  choose("--name-columns", options.name_columns(), Role::kName);
  choose("--value-columns", options.value_columns(), Role::kValue);
  choose("--ignore-columns", options.ignore_columns(), Role::kIgnored);
}

Role Choices::RoleOf(std::size_t column, Role own) const {
  if (roles.contains(column)) return roles.at(column);
  const bool is_unlisted =
      (own == Role::kName && lists_names) || (own == Role::kValue && lists_values);
  return is_unlisted ? Role::kIgnored : own;
}

std::string FlagsFor(const Row& header, const Layout& layout) {
  static const RE2 kPlain(R"([\w,./%]+)");
  static const RE2 kQuotable(R"([^-,'\pC][^,'\pC]*)");
  std::vector<std::string> flags;
  for (const auto& [flag, role] : {std::pair{"--name-columns", Role::kName},
                                   {"--value-columns", Role::kValue},
                                   {"--ignore-columns", Role::kIgnored}}) {
    std::vector<std::string> names;
    for (const std::size_t i : layout.With(role)) {
      const bool is_clear =
          RE2::FullMatch(header[i], kQuotable) && std::ranges::count(header.cells, header[i]) == 1;
      names.push_back(is_clear ? header[i] : std::to_string(i + 1));
    }
    if (const std::string list = Join(names, ","); !list.empty())
      flags.push_back(
          fmt::format("{0} {1}{2}{1}", flag, RE2::FullMatch(list, kPlain) ? "" : "'", list));
  }
  return Join(flags, " ");
}

}  // namespace gpubench::importers
