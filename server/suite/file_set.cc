#include "server/suite/file_set.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "server/common/entry_names.h"

namespace gpubench::suite {
namespace {

std::string LastPart(const std::string& path) { return std::filesystem::path(path).filename(); }

}  // namespace

FileSet::FileSet(const v1::Sources& sources, const ContentReader& read)
    : sources_(sources),
      read_(read),
      borrowed_(sources.borrowed().begin(), sources.borrowed().end()) {
  for (const v1::File& file : sources.files()) {
    by_path_.emplace(file.path(), &file);
    by_name_.emplace(LastPart(file.path()), &file);
  }
}

const v1::File& FileSet::Find(const std::string& path) const {
  const auto file = by_path_.find(std::filesystem::path(path).lexically_normal());
  if (file != by_path_.end()) return *file->second;
  std::vector<std::string> alike;
  for (const auto& [other, unused] : by_path_) {
    if (other.ends_with(std::filesystem::path(path).extension().string())) alike.push_back(other);
  }
  throw Invalid("{} Paths start at the suite's `root`, and only its `files` are sent.",
                UnknownName("file", path, "files of that type", alike));
}

bool FileSet::Has(const std::string& path) const {
  return by_path_.contains(std::filesystem::path(path).lexically_normal());
}

bool FileSet::Defines(const v1::File& file, const std::string& name) {
  const auto [known, is_new] = definitions_.try_emplace({file.digest(), name});
  if (is_new)
    known->second =
        RE2::PartialMatch(read_(file.digest()), RE2(DefinitionPattern(name), RE2::Latin1));
  return known->second;
}

const NpyLayout& FileSet::LayoutOf(const v1::File& file) {
  if (!layouts_by_digest_.contains(file.digest())) {
    layouts_by_digest_.emplace(file.digest(), ReadNpyLayout(read_(file.digest())));
  }
  return layouts_by_digest_.at(file.digest());
}

const FileSet::Includes& FileSet::IncludesOf(const v1::File& file) {
  if (const auto known = includes_by_digest_.find(file.digest());
      known != includes_by_digest_.end()) {
    return known->second;
  }
  // Comments and conditions are not understood, which can only add files.
  static const RE2 kInclude(
      R"((?:#\s*include(?:_next)?\b|__has_include\s*\()\s*(?:["<]([^">\n]*)|\S))", RE2::Latin1);
  const std::string content = read_(file.digest());
  re2::StringPiece rest(content);
  Includes includes;
  for (std::string path; RE2::FindAndConsume(&rest, kInclude, &path);) {
    includes.computed |= path.empty();
    includes.absolute |= path.starts_with('/');
    includes.names.insert(LastPart(path));
  }
  return includes_by_digest_[file.digest()] = std::move(includes);
}

void FileSet::AddFiles(Build& build) {
  std::map<std::string, const v1::File*> reached;
  std::vector<const v1::File*> unread;
  const auto reach = [&](const v1::File* file) {
    if (reached.emplace(file->path(), file).second) unread.push_back(file);
  };
  // A revision's own file needs none that came later, and such a one could hide the right one.
  bool may_borrow = true;
  const auto reach_named = [&](const std::string& name) {
    for (auto [it, end] = by_name_.equal_range(name); it != end; ++it) {
      if (may_borrow || !borrowed_.contains(it->second->path())) reach(it->second);
    }
  };

  reach(&Find(build.spec.source()));
  for (const std::string& source : build.spec.more_sources()) reach(&Find(source));
  static const RE2 kAbsolute(
      R"((?:^|[=,@ ]|(?:^|[=, "])-(?:[A-Z]|isystem|iquote|idirafter|include|imacros))/)");
  for (const std::string& option : build.spec.options()) {
    if (RE2::PartialMatch(option, kAbsolute)) build.cacheable = false;
    reach_named(LastPart(option.substr(option.find_last_of("=, ") + 1)));
  }
  bool computed = false;
  while (!unread.empty()) {
    const Includes& includes = IncludesOf(*unread.back());
    may_borrow = borrowed_.contains(unread.back()->path());
    unread.pop_back();
    std::ranges::for_each(includes.names, reach_named);
    if (includes.absolute) build.cacheable = false;
    computed |= includes.computed;
  }
  for (const auto& [path, file] : computed ? by_path_ : reached) {
    if (reached.contains(path) || !borrowed_.contains(path) ||
        borrowed_.contains(build.spec.source()))
      *build.spec.add_files() = *file;
  }
}

}  // namespace gpubench::suite
