// Owners of descriptors and scratch folders, and whole-file reads and writes.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

namespace gpubench {

// Owns a file descriptor, or nothing.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { Close(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  void Close();

 private:
  int fd_ = -1;
};

// A new, private folder, by default under the system's temporary one, removed with all that is in
// it.
class TempDir {
 public:
  TempDir() : TempDir(std::filesystem::temp_directory_path()) {}
  explicit TempDir(const std::filesystem::path& parent);
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

// Reads until the end. Throws Error.
std::string ReadAll(int fd);

// Appends what one read gives, up to a pipe's whole buffer. False at the end of the stream.
bool ReadSome(int fd, std::string& text);

// Writes all of `bytes` to a blocking descriptor. Throws Error.
void WriteAll(int fd, std::string_view bytes);

// Throws an Error with kInvalidArgument that names the path, if it cannot be read.
std::string ReadFile(const std::filesystem::path& path);

// Creates or replaces the file, and creates the folders above it. Throws Error.
void WriteFile(const std::filesystem::path& path, std::string_view content);

// Removes all that it can of what is in `folder`, also where that has been made read-only. Follows
// no link.
void RemoveContents(const std::filesystem::path& folder);

// A file that takes the place of `path` only once it is whole and on disk, and that only its owner
// can read. Every method throws Error.
class PrivateFile {
 public:
  explicit PrivateFile(std::filesystem::path path);
  PrivateFile(const PrivateFile&) = delete;
  PrivateFile& operator=(const PrivateFile&) = delete;
  ~PrivateFile();

  PrivateFile& Append(std::string_view bytes);
  void Commit();

 private:
  std::filesystem::path path_;
  std::string partial_;
  Fd fd_;
};

}  // namespace gpubench
