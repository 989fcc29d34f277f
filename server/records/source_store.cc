#include "server/records/source_store.h"

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/file.h"
#include "proto/common/text.h"
#include "storage/retention.h"

namespace gpubench::records {
namespace {

constexpr int kMaxFiles = 20'000;
constexpr std::size_t kMaxPathBytes = 1000;

void CheckPaths(const v1::Sources& sources) {
  std::set<std::string> paths;
  for (const v1::File& file : sources.files()) {
    const std::string framed = "/" + file.path() + "/";
    const auto has = [&](std::string_view part) { return framed.find(part) != std::string::npos; };
    if (has("//") || has("/./") || has("/../") || has({"\0", 1}) ||
        file.path().size() > kMaxPathBytes) {
      throw Invalid(R"(The path "{}" is not a plain one below the suite's root.)",
                    Abridge(file.path(), 200));
    }
    if (!paths.insert(file.path()).second)
      throw Invalid("The file {} is listed twice.", file.path());
  }
  for (const std::string& path : sources.borrowed()) {
    if (!paths.contains(path))
      throw Invalid("The borrowed file {} is not among the files.", Abridge(path, 200));
  }
  for (const std::string& path : paths) {
    const auto below = paths.lower_bound(path + "/");
    if (below != paths.end() && below->starts_with(path + "/"))
      throw Invalid("{} is both a file and a folder.", path);
  }
}

v1::Sources StoreFolder(storage::Database& db, const std::filesystem::path& folder) {
  std::set<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) paths.insert(entry.path().lexically_relative(folder));
  }
  v1::Sources sources;
  storage::Contents contents;
  for (const std::filesystem::path& path : paths) {
    std::string content = ReadFile(folder / path);
    v1::File& file = *sources.add_files();
    file.set_path(path);
    file.set_digest(Digest(content));
    contents[file.digest()] = std::move(content);
    if (path.filename() == "gpubench.toml") sources.add_suites(path);
  }
  storage::PutFiles(db, contents);
  return sources;
}

}  // namespace

void CheckDigest(const std::string& digest) {
  if (!IsDigest(digest)) {
    throw Invalid(R"("{}" is not a digest. Give SHA-256 as 64 lower-case hex digits.)",
                  Abridge(digest, 200));
  }
}

void CheckFileCount(int files) {
  if (files > kMaxFiles) {
    throw Invalid("A suite may have {} files, and this has {}. Narrow it with `files`.", kMaxFiles,
                  files);
  }
}

SourceStore::SourceStore(storage::Database& db, const std::filesystem::path& catalog)
    : db_(db), catalog_folder_(catalog), catalog_(StoreFolder(db, catalog)) {}

ContentReader SourceStore::reader() const {
  return [this](const std::string& digest) {
    std::optional<std::string> content = storage::FindFile(db_, digest);
    if (!content)
      throw Error(Code::kInternal, "The content {} is gone. Submit the run again.", digest);
    if (Digest(*content) == digest) return std::move(*content);
    storage::MarkDamaged(db_, digest);
    StoreFolder(db_, catalog_folder_);
    throw Error(Code::kInternal,
                "The daemon's copy of the file {} is damaged, and no longer fits that digest. Run "
                "it again, and the file is uploaded afresh. Have the daemon's disk checked.",
                digest);
  };
}

v1::Sources SourceStore::Checked(const v1::Sources& sources) {
  if (sources.suites().empty()) {
    if (!sources.files().empty())
      throw Invalid("There are files but no `suites`. Name the gpubench.toml among them.");
    return catalog_;
  }
  CheckFileCount(sources.files_size());
  CheckPaths(sources);
  std::vector<std::string> digests;
  for (const v1::File& file : sources.files()) CheckDigest(digests.emplace_back(file.digest()));
  const auto sizes = Sizes(digests);
  std::uint64_t bytes = 0;
  for (const v1::File& file : sources.files()) {
    if (!sizes.contains(file.digest())) {
      throw Error(Code::kFailedPrecondition,
                  "{} has not been uploaded, or was found damaged. Send it with UploadFiles, as a "
                  "run of a suite that has it does.",
                  file.path());
    }
    bytes += sizes.at(file.digest());
  }
  if (bytes > kMaxSuiteBytes)
    throw Invalid("A suite may have 1 GiB, and this has {} bytes. Narrow it with `files`.", bytes);
  return sources;
}

void SourceStore::Put(const storage::Contents& contents) {
  {
    const MutexLock lock(mutex_);
    for (const auto& [digest, content] : contents) wanted_[digest] = Clock::now();
  }
  storage::PutFiles(db_, contents);
}

std::map<std::string, std::uint64_t> SourceStore::Sizes(const std::vector<std::string>& digests) {
  const MutexLock lock(mutex_);
  auto sizes = storage::FileSizes(db_, digests);
  for (const auto& [digest, size] : sizes) wanted_[digest] = Clock::now();
  return sizes;
}

std::size_t SourceStore::Drop(std::set<std::string> unused, Seconds grace, bool remove) {
  for (const v1::File& file : catalog_.files()) unused.erase(file.digest());
  const MutexLock lock(mutex_);
  const auto stale = [&](const auto& entry) { return Clock::now() - entry.second >= grace; };
  for (const auto& entry : wanted_) {
    if (!stale(entry)) unused.erase(entry.first);
  }
  if (remove) {
    std::erase_if(wanted_, stale);
    storage::DeleteFiles(db_, unused);
  }
  return unused.size();
}

}  // namespace gpubench::records
