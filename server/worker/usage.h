// What a sandbox is using.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>

namespace gpubench::worker {

struct ProcessUsage {
  std::uint64_t threads = 0;
  // What they have touched, without the files that they map.
  std::uint64_t bytes = 0;
};

// Of all the processes in /proc but this one. Throws if /proc cannot be read.
ProcessUsage UsageOfProcesses();

// The size of a folder that others write to. Walking it is slow and could disturb a measurement, so
// that is done only now and then, and whenever its disk has lost enough room to matter.
class FolderUsage {
 public:
  // An empty path is a folder of no size.
  FolderUsage(std::filesystem::path folder, std::uint64_t cap)
      : folder_(std::move(folder)), cap_(cap) {}

  // Over the cap too if a part of the folder is closed to view.
  std::uint64_t Bytes();

  void EmptyIfTooLarge();

 private:
  std::uint64_t Walk() const;

  std::filesystem::path folder_;
  std::uint64_t cap_;
  // As of the last walk.
  std::uint64_t bytes_ = 0;
  std::int64_t room_ = 0;
  std::chrono::steady_clock::time_point next_walk_;
};

}  // namespace gpubench::worker
