#include "proto/common/findings.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>

#include "proto/common/spawn.h"
#include "proto/common/text.h"

namespace gpubench {
namespace {

v1::Finding MakeFinding(v1::Finding::Level level, const std::string& subject,
                        std::string_view found, std::string_view fix) {
  v1::Finding finding;
  finding.set_subject(subject);
  finding.set_level(level);
  finding.set_found(ValidUtf8(found));
  finding.set_fix(ValidUtf8(fix));
  return finding;
}

}  // namespace

v1::Finding Fine(const std::string& subject, std::string_view found) {
  return MakeFinding(v1::Finding::LEVEL_OK, subject, found, "");
}

v1::Finding Note(const std::string& subject, std::string_view found, std::string_view fix) {
  return MakeFinding(v1::Finding::LEVEL_NOTE, subject, found, fix);
}

v1::Finding Problem(const std::string& subject, std::string_view found, std::string_view fix) {
  return MakeFinding(v1::Finding::LEVEL_PROBLEM, subject, found, fix);
}

std::string ShellWord(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._-:").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return "'" + boost::replace_all_copy(word, "'", R"('\'')") + "'";
}

std::string InstallCommand(const Package& package) {
  std::string conda = fmt::format("conda install -c conda-forge {}", package.conda);
  for (const auto& [manager, name] : {std::pair{"apt-get", package.apt}, {"dnf", package.dnf}}) {
    if (!FindOnPath(manager).empty())
      return fmt::format("sudo {} install {}  # or, without root: {}", manager, name, conda);
  }
  return conda;
}

}  // namespace gpubench
