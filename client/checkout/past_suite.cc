#include "client/checkout/past_suite.h"

#include <set>

#include "client/checkout/files.h"
#include "client/checkout/git.h"
#include "client/checkout/moves.h"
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

bool IsThere(const fs::path& path) {
  std::error_code missing;
  return fs::symlink_status(path, missing).type() != fs::file_type::not_found;
}

// Whether a Python file lies in a package that has the name of a module under `old_top`, and would
// be imported in its place.
bool HidesModule(const fs::path& old_top, const fs::path& file) {
  for (fs::path folder = file.parent_path(); file.extension() == ".py" && !folder.empty();
       folder = folder.parent_path()) {
    if (IsThere(old_top / (folder.string() + ".py"))) return true;
  }
  return false;
}

}  // namespace

PastSuite::PastSuite(const Suite& now, const std::string& ref, WhoseSuite whose)
    : top_(TopOf(now, ref)), commit_(ResolveRevision(top_, ref)), files_(top_, commit_) {
  try {
    Load(now, whose);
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

fs::path PastSuite::CopyOf(const fs::path& today) const {
  return files_.folder() / today.lexically_relative(top_);
}

bool PastSuite::Link(const fs::path& today, const fs::path& target) const {
  // A link of that time may lead out of the scratch folder, or to a folder that git ignores.
  const fs::path folder = RealFolder(CopyOf(today).parent_path());
  std::error_code is_a_file;
  if (!IsWithin(folder, files_.folder())) return false;
  fs::create_directories(folder, is_a_file);
  if (is_a_file) return false;
  fs::remove_all(folder / today.filename());
  fs::create_symlink(target, folder / today.filename());
  return true;
}

void PastSuite::Load(const Suite& now, WhoseSuite whose) {
  const fs::path today = now.root / now.file;
  const fs::path file = CopyOf(today);
  files_.Write(today.lexically_relative(top_), {"."});
  std::error_code broken_link;
  const bool is_todays = whose == WhoseSuite::kTodays || !fs::is_regular_file(file, broken_link);
  if (is_todays && !Link(today, today))
    throw Invalid("Today's suite cannot be put there, since its folder was a file or a link.");

  suite_ = FindSuite(file).value();
  suite_.from_commit = true;
  if (!IsWithin(suite_.root, files_.folder())) {
    throw Invalid("The suite's root lies outside the repository. Compare with a run instead.");
  }
  std::vector<std::string> globs;
  if (!suite_.patterns) globs.emplace_back("**");
  for (const FilePattern& pattern : suite_.patterns.value_or(std::vector<FilePattern>())) {
    globs.push_back(pattern.glob);
  }
  files_.Write(suite_.root.lexically_relative(files_.folder()), globs);
  if (suite_.patterns) BorrowIgnoredFiles(now);
  if (is_todays) {
    borrowed_.push_back(now.file);
    BorrowNewFiles(now);
  }
  std::set<fs::path> used;
  for (const std::string& path : ListFiles(suite_)) used.insert(suite_.root / path);
  std::erase_if(ignored_,
                [&](const std::string& path) { return !used.contains(files_.folder() / path); });
  std::erase_if(borrowed_,
                [&](const std::string& path) { return !used.contains(suite_.root / path); });
}

void PastSuite::BorrowIgnoredFiles(const Suite& now) {
  std::set<fs::path> known;
  for (const std::string& path : ListFiles(now)) {
    const fs::path today = now.root / path;
    if (IsThere(CopyOf(today))) continue;
    if (known.empty()) {
      for (const std::string& listed : GitFolder::At(top_)->Files()) known.insert(top_ / listed);
    }
    if (known.contains(today) || known.contains(fs::canonical(today))) continue;
    if (Link(today, today)) ignored_.push_back(today.lexically_relative(top_));
  }
}

void PastSuite::BorrowNewFiles(const Suite& now) {
  Moves moves(top_, commit_, files_);
  for (const std::string& path : ListFiles(now)) {
    const fs::path today = now.root / path;
    if (IsThere(CopyOf(today)) || HidesModule(files_.folder(), today.lexically_relative(top_)))
      continue;
    // Today's copy of a file that has only moved would hide a change in it.
    const std::optional<fs::path> origin = moves.OriginOf(today);
    if (Link(today, origin.value_or(today)) && !origin) borrowed_.push_back(path);
  }
}

}  // namespace gpubench::client
