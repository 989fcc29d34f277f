// Finding files by pattern.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace gpubench::client {

// Takes a file's path, relative to the folder that is searched.
using FileVisitor = std::function<void(const std::string&)>;

// Visits the files under `root` that `pattern` matches, some perhaps twice. Within a name, "*", "?"
// and "[a-z]" are the shell's, and so match no leading dot. "**" stands for any number of folders
// that are neither hidden nor symbolic links. A folder that matches stands for "FOLDER/**", which
// is all the files in it and in those folders.
void Glob(const std::filesystem::path& root, const std::string& pattern, const FileVisitor& visit);

// Visits what "FOLDER/**" matches, whatever characters the folder's name has.
void Walk(const std::filesystem::path& root, const std::filesystem::path& folder,
          const FileVisitor& visit);

}  // namespace gpubench::client
