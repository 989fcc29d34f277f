#include "server/suite/borrowed.h"

#include <re2/re2.h>

#include <algorithm>
#include <filesystem>

#include "proto/common/text.h"

namespace gpubench::suite {
namespace {

// The words of the lines that import something or have a string, which may be a file's name.
std::set<std::string> WordsOfImports(const std::string& code) {
  static const RE2 kNamesFiles(R"(\bimport\b|["'])", RE2::Latin1);
  static const RE2 kWord(R"(([\w\x80-\xff-]+))", RE2::Latin1);
  std::set<std::string> words;
  for (const std::string& line : Split(code, '\n')) {
    if (!RE2::PartialMatch(line, kNamesFiles)) continue;
    re2::StringPiece rest(line);
    for (std::string word; RE2::FindAndConsume(&rest, kWord, &word);) words.insert(word);
  }
  return words;
}

}  // namespace

bool HasTodaysSuite(const v1::Sources& sources) {
  return std::ranges::find_first_of(sources.suites(), sources.borrowed()) != sources.suites().end();
}

Borrowed::Borrowed(const v1::Sources& sources, const v1::Sources* current,
                   const ContentReader& read)
    : read_(read), new_(sources.borrowed().begin(), sources.borrowed().end()) {
  if (new_.empty()) return;
  for (const v1::File& file : sources.files()) {
    digests_[file.path()] = file.digest();
    if (!new_.contains(file.path())) old_.insert(file.path());
  }
  if (current == nullptr) return;
  for (const std::string& path : current->borrowed()) new_.erase(path);
  for (const v1::File& file : current->files()) {
    const auto own = digests_.find(file.path());
    if (own != digests_.end() && own->second == file.digest()) old_.erase(file.path());
  }
}

void Borrowed::SkipNewCases(v1::Side side, Group& group) {
  std::vector<Case> references;
  for (Case& item : group.cases) {
    if (new_.empty() || item.side != side || !item.reported || !IsNew(item)) continue;
    if (item.reference_rank) references.emplace_back(item).reported = false;
    item.reference_rank.reset();
    item.kind = NotRun();
    item.program.Clear();
    item.result.set_status(v1::CASE_STATUS_SKIPPED);
    item.result.set_message("The revision does not have its source.");
  }
  group.cases.insert(group.cases.end(), references.begin(), references.end());
}

bool Borrowed::IsNew(const Case& item) {
  const auto is_old = [&](const std::string& path) { return old_.contains(path); };
  if (const auto* compiled = std::get_if<CompiledKind>(&item.kind)) {
    const wire::BuildSpec& spec = compiled->build->spec;
    return new_.contains(spec.source()) &&
           std::ranges::none_of(spec.files(), is_old, &v1::File::path);
  }
  if (!item.Is<PythonKind>()) return false;
  const std::string module = ModuleOf(item);
  // What a build makes may come from any file.
  if (!std::get<PythonKind>(item.kind).interpreter->request.build().empty()) return false;
  return new_.contains(module) && std::ranges::none_of(ReachedFrom(module), is_old);
}

std::string Borrowed::ModuleOf(const Case& item) const {
  const std::string& entry = item.program.calls(0).name();
  std::string stem = entry.substr(0, entry.find(':'));
  std::ranges::replace(stem, '.', '/');
  for (const std::filesystem::path folder :
       std::get<PythonKind>(item.kind).interpreter->request.include()) {
    for (const char* ending : {"/__init__.py", ".py"}) {
      std::string path = (folder / (stem + ending)).lexically_normal();
      if (digests_.contains(path)) return path;
    }
  }
  return "";
}

const std::set<std::string>& Borrowed::ReachedFrom(const std::string& module) {
  const auto [known, is_first] = reached_.try_emplace(module);
  std::set<std::string>& reached = known->second;
  // The first file of the revision's own settles it, so only the others are read.
  std::vector<std::string> unread(is_first ? 1 : 0, module);
  while (!unread.empty()) {
    const std::set<std::string> words = WordsOfImports(read_(digests_.at(unread.back())));
    unread.pop_back();
    const auto is_named = [&](const std::string& part) {
      return words.contains(part.substr(0, part.find('.')));
    };
    for (const auto& [path, digest] : digests_) {
      if (std::ranges::any_of(Split(path, '/'), is_named) && reached.insert(path).second &&
          path.ends_with(".py") && !old_.contains(path))
        unread.push_back(path);
    }
  }
  return reached;
}

}  // namespace gpubench::suite
