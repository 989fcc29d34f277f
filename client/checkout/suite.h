// The little that the client reads of a gpubench.toml. The daemon reads the rest.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpubench/v1/run.pb.h"

namespace gpubench::client {

inline constexpr std::string_view kSuiteFile = "gpubench.toml";
// What -s calls the daemon's catalog, and also the catalog's project.
inline constexpr std::string_view kCatalog = "builtin";

// An entry of the `files` key.
struct FilePattern {
  std::string glob;
  // "gpubench.toml:3".
  std::string source;
};

// A suite on this machine.
struct Suite {
  // Absolute, and free of symbolic links.
  std::filesystem::path root;
  // The TOML or Python file, relative to `root`.
  std::filesystem::path file;
  // Unset without a `files` key.
  std::optional<std::vector<FilePattern>> patterns;
  // The suite's own, or the default.
  std::string project;
  // Whether any kernel or variant is of the `python` kind.
  bool has_python = false;
  // Whether `root` holds nothing but the files of a commit.
  bool from_commit = false;
};

// The suite that `where` names, by its folder or its file; or, if that is empty, the one in
// the current folder. Empty for the catalog: by name, or since the current folder has no suite.
// Throws an Error with kInvalidArgument.
std::optional<Suite> FindSuite(const std::string& where);

// The project of a suite in this absolute folder, if it names none.
std::string DefaultProject(const std::filesystem::path& folder);

// The state of the checkout under the suite's root. Empty outside git.
std::optional<v1::GitContext> GitContextOf(const Suite& suite);

}  // namespace gpubench::client
