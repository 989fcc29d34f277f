// Keeps two daemons from one folder, or from one socket.
#pragma once

#include <filesystem>
#include <thread>

#include "proto/common/error.h"
#include "proto/common/file.h"

namespace gpubench::api {

class AlreadyRunning : public Error {
 public:
  using Error::Error;
};

// Holds `file` until the descriptor is closed. Throws AlreadyRunning, which names `guarded`.
Fd Lock(const std::filesystem::path& file, const std::filesystem::path& guarded);

// Holds a data folder against the daemons of this host and of any other that mounts it. If another
// takes the folder all the same, as while this host sleeps, the process ends at once.
class DataLock {
 public:
  // Creates the folder, and makes all that this process creates from now on private. Throws
  // AlreadyRunning. Takes a few seconds where a daemon of another host has died in it.
  explicit DataLock(std::filesystem::path data);
  DataLock(const DataLock&) = delete;
  DataLock& operator=(const DataLock&) = delete;
  ~DataLock();

 private:
  void Beat(const std::stop_token& stop) const;

  const std::filesystem::path data_;
  Fd lock_;
  std::jthread beating_;
};

}  // namespace gpubench::api
