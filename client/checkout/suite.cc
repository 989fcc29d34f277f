#include "client/checkout/suite.h"

#include <toml++/toml.h>

#include <algorithm>

#include "client/checkout/git.h"
#include "client/format/text.h"
#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/suite_header.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;

std::string Where(const toml::source_region& source) {
  return fmt::format("{}:{}", *source.path, source.begin.line);
}

toml::table ParseToml(const fs::path& file) {
  // toml++ recurses once for each part of a dotted key, with no limit of its own.
  constexpr int kMostDots = 10'000;
  const std::string text =
      IsPythonSuite(file.native()) ? SuiteHeader(ReadFile(file), file) : ReadFile(file);
  for (const std::string& line : Split(text, '\n')) {
    if (std::ranges::count(line, '.') <= kMostDots) continue;
    throw Invalid("{}: a line may have {} dots at most. Shorten or break it.", file.string(),
                  kMostDots);
  }
  try {
    return toml::parse(text, file.string());
  } catch (const toml::parse_error& error) {
    throw Invalid("{}:{}: {}", file.string(), error.source().begin.line, error.description());
  }
}

std::string StringOf(const toml::node& node, std::string_view key, std::string_view example) {
  std::string text = node.value_or(std::string());
  if (text.empty()) {
    throw Invalid("{}: {}: expected some text in quotes. Write it as in {} = {}.",
                  Where(node.source()), key, key, example);
  }
  return text;
}

fs::path RootOf(const toml::node& node, const fs::path& folder) {
  const std::string written = StringOf(node, "root", R"("../..")");
  std::error_code missing;
  fs::path root = fs::canonical(folder / written, missing);
  if (missing || *folder.lexically_relative(root).begin() == "..") {
    throw Invalid(R"({}: root: "{}" is not a folder that holds the suite. Name this folder or one )"
                  R"(above it, such as "../..".)",
                  Where(node.source()), written);
  }
  return root;
}

std::vector<FilePattern> PatternsOf(const toml::node& node) {
  constexpr std::string_view kExample = R"(["src/**"])";
  if (!node.is_array()) {
    throw Invalid("{}: files: expected a list. Write it as in files = {}.", Where(node.source()),
                  kExample);
  }
  std::vector<FilePattern> patterns;
  for (const toml::node& entry : *node.as_array()) {
    const std::string glob = StringOf(entry, "files", kExample);
    if (glob.starts_with('/') || std::ranges::count(Split(glob, '/'), "..") > 0) {
      throw Invalid(R"({}: files: "{}" leads outside the suite's root. Set root to a folder that )"
                    "holds all the files, and write paths from there.",
                    Where(entry.source()), glob);
    }
    patterns.push_back({.glob = glob, .source = Where(entry.source())});
  }
  return patterns;
}

bool HasPython(const toml::table& table) {
  return table["kind"] == "python" || table["problem"].is_string() ||
         std::any_of(table.begin(), table.end(), [](const auto& entry) {
           return entry.second.is_table() && HasPython(*entry.second.as_table());
         });
}

}  // namespace

std::string DefaultProject(const fs::path& folder) {
  const std::optional<GitFolder> git = GitFolder::At(folder);
  return Printable(git ? git->Name() : folder.filename().string());
}

std::optional<Suite> FindSuite(const std::string& where) {
  if (where == kCatalog) return std::nullopt;
  fs::path file = where;
  if (where.empty() || fs::is_directory(file)) file /= kSuiteFile;
  if (!fs::exists(fs::symlink_status(file))) {
    if (where.empty()) return std::nullopt;
    throw Invalid("There is no {}. Give -s a folder with a {}, or \"{}\" for the daemon's catalog.",
                  file.string(), kSuiteFile, kCatalog);
  }

  const toml::table keys = ParseToml(file);
  const fs::path folder = fs::canonical(fs::absolute(file).parent_path());
  Suite suite;
  const toml::node* root = keys.get("root");
  suite.root = root != nullptr ? RootOf(*root, folder) : folder;
  suite.file = (folder / file.filename()).lexically_relative(suite.root);
  suite.has_python = IsPythonSuite(file.native()) || HasPython(keys);
  if (const toml::node* files = keys.get("files")) suite.patterns = PatternsOf(*files);
  const toml::node* project = keys.get("project");
  suite.project =
      project != nullptr ? StringOf(*project, "project", R"("attention")") : DefaultProject(folder);
  return suite;
}

std::optional<v1::GitContext> GitContextOf(const Suite& suite) {
  const std::optional<GitFolder> root = GitFolder::At(suite.root);
  if (!root) return std::nullopt;
  v1::GitContext context = root->Context();
  // No commit holds an ignored suite, so the run must not pass for a run of this one.
  const fs::path own = (suite.root / suite.file).parent_path();
  const std::optional<GitFolder> folder = own == suite.root ? root : GitFolder::At(own);
  if (folder && folder->IsIgnored()) context.set_dirty(true);
  return context;
}

}  // namespace gpubench::client
