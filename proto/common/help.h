// The text of --help. CLI11's own differs between its versions, and newer ones rewrap the examples.
#pragma once

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <string>

#include "proto/common/text.h"

namespace gpubench {

inline std::string HelpRow(const std::string& name, const std::string& text) {
  constexpr std::size_t kNameWidth = 24;
  const std::string margin = "\n" + std::string(kNameWidth + 2, ' ');
  return fmt::format("  {:{}}{}{}\n", name, kNameWidth, name.size() < kNameWidth ? "" : margin,
                     boost::replace_all_copy(text, "\n", margin));
}

// For CLI::App::formatter_fn(). `name` is the whole command, such as "gpubench baseline set".
inline std::string HelpOf(const CLI::App* app, const std::string& name,
                          CLI::AppFormatMode /*mode*/) {
  std::string usage = "Usage: " + name + " [OPTIONS]";
  // Titles and their rows.
  std::vector<std::pair<std::string, std::string>> sections = {{"Positionals", ""},
                                                               {"Options", ""}};
  for (const CLI::Option* option : app->get_options()) {
    const bool is_positional = option->get_positional();
    const std::string own = option->get_name(is_positional, !is_positional);
    const bool is_builtin = option->get_group() == app->get_help_ptr()->get_group();
    const std::string title = is_positional ? "Positionals"
                              : is_builtin  ? "Options"
                                            : option->get_group();
    auto section = std::ranges::find(sections, title, &decltype(sections)::value_type::first);
    if (section == sections.end()) section = sections.insert(section, {title, ""});
    section->second +=
        HelpRow(Join({own, option->get_type_name()}, " "), option->get_description());
    const std::string word = own + (option->get_expected_max() > 1 ? "..." : "");
    if (is_positional) usage += option->get_required() ? " " + word : " [" + word + "]";
  }
  std::string& commands = sections.emplace_back("Subcommands", "").second;
  for (const CLI::App* child : app->get_subcommands({}))
    commands += HelpRow(child->get_name(), child->get_description());
  std::string help =
      app->get_description() + "\n" + usage + (commands.empty() ? "\n" : " [SUBCOMMAND]\n");
  for (const auto& [title, rows] : sections) {
    if (!rows.empty()) help += "\n" + title + ":\n" + rows;
  }
  return help + "\n" + app->get_footer() + "\n";
}

}  // namespace gpubench
