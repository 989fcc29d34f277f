// The folder in which one build runs.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "proto/common/file.h"
#include "server/worker/device.h"

namespace gpubench::worker {

// The folder of headers that the worker supplies: share/gpubench/runtime.
std::filesystem::path RuntimeFolder();

inline bool IsCudaSource(const std::string& path) {
  return path.ends_with(".cu") || path.ends_with(".cuh");
}

// A spec's files, laid out in a temporary folder. Compilers run in their root, so that diagnostics
// and __FILE__ have the suite's own paths.
class Workspace {
 public:
  struct Step {
    bool ok = false;
    // What the program printed.
    std::string log;
  };

  // Throws if a path would leave the root, or if the source is not among the files.
  Workspace(const wire::BuildSpec& spec, const BlobReader& blobs);

  const std::filesystem::path& root() const { return root_; }
  // As arguments for a compiler that runs in root(). The first declares the entries.
  const std::vector<std::string>& sources() const { return sources_; }
  // A place for a file of the build's own, outside root().
  std::filesystem::path Scratch(std::string_view name) const { return folder_.path() / name; }
  // -I for the root and the spec's folders, and -D for its defines.
  const std::vector<std::string>& preprocessor_flags() const { return preprocessor_flags_; }

  // Adds lines to the end of the first source.
  void Append(std::string_view text) const;
  // Runs a program in root(), in the C locale. Throws an Error with kNotFound if there is none.
  Step Run(std::vector<std::string> argv, std::vector<std::string> environment = {}) const;
  // `log` with paths as in the suite.
  std::string Tidy(std::string log) const;

 private:
  TempDir folder_;
  std::filesystem::path root_;
  std::vector<std::string> sources_;
  std::vector<std::string> preprocessor_flags_;
};

}  // namespace gpubench::worker
