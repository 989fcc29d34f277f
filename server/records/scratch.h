// A daemon's temporary folder, which the next daemon removes if this one is killed.
#pragma once

#include <filesystem>

#include "proto/common/file.h"

namespace gpubench::records {

// It is not in the data folder, which may be slow, or have a name that compilers stumble over.
class Scratch {
 public:
  // `link`, in the data folder, leads to it for as long as it lives.
  explicit Scratch(std::filesystem::path link);
  ~Scratch();

  const std::filesystem::path& path() const { return folder_.path(); }

 private:
  std::filesystem::path link_;
  TempDir folder_;
};

}  // namespace gpubench::records
