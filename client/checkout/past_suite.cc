#include "client/checkout/past_suite.h"

#include <set>

#include "client/checkout/files.h"
#include "client/checkout/git.h"
#include "client/checkout/revision.h"
#include "client/format/text.h"
#include "proto/common/native_files.h"
#include "proto/common/text.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;

fs::path TopOf(const Suite& suite, const std::string& ref) {
  if (!GitFolder::At(suite.root)) {
    throw Invalid(
        "{} needs git, and {} is in no repository. Commit the suite to one, or compare "
        "with an earlier run, such as latest.",
        ref, suite.root.string());
  }
  return fs::canonical(Git{suite.root}.Do({"rev-parse", "--show-toplevel"}));
}

// `path` without symbolic links, not even those that lead to nothing yet.
fs::path RealFolder(const fs::path& path) {
  fs::path real;
  for (const fs::path& name : path) {
    real /= name;
    if (fs::is_symlink(real))
      real = fs::weakly_canonical(real.parent_path() / fs::read_symlink(real));
  }
  return real;
}

}  // namespace

PastSuite::PastSuite(const Suite& now, const std::string& ref)
    : top_(TopOf(now, ref)), commit_(ResolveRevision(top_, ref)), files_(top_, commit_) {
  try {
    Load(now);
  } catch (const Error& error) {
    // The scratch folder means nothing to the user.
    const std::string scratch = files_.folder().string();
    throw Error(error.code(), "At {} ({:.8}): {}", ref, commit_,
                Replace(Replace(error.what(), scratch + "/", ""), scratch, "the repository's top"));
  }
}

std::string PastSuite::ChangedNativeSource(const std::string& other) const {
  std::vector<std::string> arguments = {"diff", "--name-only", "-z", commit_, "--"};
  if (!other.empty()) arguments.insert(arguments.end() - 1, other);
  for (const std::string_view ending : kNativeSourceEndings)
    arguments.push_back(fmt::format("*{}", ending));
  const std::string paths = Git{top_}.Do(arguments);
  return Abridge(ValidUtf8(paths.substr(0, paths.find('\0'))), 200);
}

void PastSuite::Load(const Suite& now) {
  const fs::path file = (now.root / now.file).lexically_relative(top_);
  files_.Write(file, {"."});
  std::error_code broken_link;
  if (!fs::is_regular_file(files_.folder() / file, broken_link)) return;

  Suite& suite = suite_.emplace(FindSuite(files_.folder() / file).value());
  suite.from_commit = true;
  if (!IsWithin(suite.root, files_.folder())) {
    throw Invalid("The suite's root lies outside the repository. Compare with a run instead.");
  }
  std::vector<std::string> globs;
  if (!suite.patterns) globs.emplace_back("**");
  for (const FilePattern& pattern : suite.patterns.value_or(std::vector<FilePattern>())) {
    globs.push_back(pattern.glob);
  }
  files_.Write(suite.root.lexically_relative(files_.folder()), globs);
  if (suite.patterns) BorrowIgnoredFiles(now);
  std::set<fs::path> used;
  for (const std::string& path : ListFiles(suite)) used.insert(suite.root / path);
  std::erase_if(borrowed_,
                [&](const std::string& path) { return !used.contains(files_.folder() / path); });
}

void PastSuite::BorrowIgnoredFiles(const Suite& now) {
  std::set<fs::path> known;
  for (const std::string& path : ListFiles(now)) {
    const fs::path today = now.root / path;
    const fs::path copy = files_.folder() / today.lexically_relative(top_);
    std::error_code missing;
    if (fs::symlink_status(copy, missing).type() != fs::file_type::not_found) continue;
    if (known.empty()) {
      for (const std::string& listed : GitFolder::At(top_)->Files()) known.insert(top_ / listed);
    }
    if (known.contains(today) || known.contains(fs::canonical(today))) continue;
    // A link of that time may lead out of the scratch folder, or to a folder that git ignores.
    const fs::path folder = RealFolder(copy.parent_path());
    if (!IsWithin(folder, files_.folder())) continue;
    fs::create_directories(folder);
    fs::create_symlink(today, folder / copy.filename());
    borrowed_.push_back(today.lexically_relative(top_));
  }
}

}  // namespace gpubench::client
