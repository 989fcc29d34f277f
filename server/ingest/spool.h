// A file that is arriving. It waits outside the daemon's memory, since many may arrive at once.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

#include "proto/common/file.h"

namespace gpubench::ingest {

// It has no name, and so goes with this object or this process. Every method throws Error.
class Spool {
 public:
  explicit Spool(const std::filesystem::path& folder);
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  void Append(std::string_view bytes);

  // Nothing may be appended afterwards.
  std::string_view Content();

 private:
  Fd fd_;
  std::size_t size_ = 0;
  void* mapped_ = nullptr;
};

}  // namespace gpubench::ingest
