#include "proto/common/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

#include "proto/common/error.h"

namespace gpubench {

void Fd::Close() {
  if (fd_ >= 0) ::close(std::exchange(fd_, -1));
}

TempDir::TempDir(const std::filesystem::path& parent) {
  std::string pattern = parent / "gpubench-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) throw SystemError("Cannot create " + pattern);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ReadAll(int fd) {
  std::string content;
  if (struct stat file{}; ::fstat(fd, &file) == 0) content.reserve(file.st_size);
  std::array<char, 65536> chunk;
  while (true) {
    const ssize_t count = ::read(fd, chunk.data(), chunk.size());
    if (count == 0) return content;
    if (count > 0) content.append(chunk.data(), count);
    if (count < 0 && errno != EINTR) throw SystemError("Cannot read");
  }
}

bool ReadSome(int fd, std::string& text) {
  std::array<char, 65536> chunk;
  const ssize_t count = ::read(fd, chunk.data(), chunk.size());
  if (count > 0) text.append(chunk.data(), count);
  return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

void WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(fd, bytes.data(), bytes.size());
    if (count >= 0) bytes.remove_prefix(count);
    if (count < 0 && errno != EINTR) throw SystemError("Cannot write");
  }
}

std::string ReadFile(const std::filesystem::path& path) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!fd) throw SystemError("Cannot read " + path.string(), Code::kInvalidArgument);
  try {
    return ReadAll(fd.get());
  } catch (const Error& error) {
    throw Invalid("{}: {}", path.string(), error.what());
  }
}

void WriteFile(const std::filesystem::path& path, std::string_view content) {
  std::error_code reported_by_open;
  std::filesystem::create_directories(path.parent_path(), reported_by_open);
  const Fd fd(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!fd) throw SystemError("Cannot write " + path.string());
  try {
    WriteAll(fd.get(), content);
  } catch (const Error& error) {
    throw Error(Code::kInternal, "{}: {}", path.string(), error.what());
  }
}

void RemoveContents(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  fs::permissions(folder, fs::perms::owner_all, fs::perm_options::add, ignored);
  for (fs::directory_iterator entry(folder, ignored); entry != fs::end(entry);
       entry.increment(ignored)) {
    if (fs::is_directory(entry->symlink_status(ignored))) RemoveContents(*entry);
    fs::remove(*entry, ignored);
  }
}

PrivateFile::PrivateFile(std::filesystem::path path)
    : path_(std::move(path)),
      partial_(path_.string() + ".XXXXXX"),
      fd_(::mkstemp(partial_.data())) {
  if (!fd_) throw SystemError("Cannot write " + path_.string());
}

PrivateFile::~PrivateFile() {
  if (fd_) ::unlink(partial_.c_str());
}

PrivateFile& PrivateFile::Append(std::string_view bytes) {
  try {
    WriteAll(fd_.get(), bytes);
  } catch (const Error& error) {
    throw Error(Code::kInternal, "{}: {}", path_.string(), error.what());
  }
  return *this;
}

void PrivateFile::Commit() {
  if (::fsync(fd_.get()) != 0 || ::rename(partial_.c_str(), path_.c_str()) != 0)
    throw SystemError("Cannot write " + path_.string());
  fd_.Close();
}

}  // namespace gpubench
