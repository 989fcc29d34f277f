// Keeps two daemons from one folder, or from one socket.
#pragma once

#include <filesystem>

#include "proto/error.h"
#include "proto/file.h"

namespace gpubench::api {

class AlreadyRunning : public Error {
 public:
  using Error::Error;
};

// Holds `file` until the descriptor is closed. Throws AlreadyRunning, which names `guarded`.
Fd Lock(const std::filesystem::path& file, const std::filesystem::path& guarded);

// Creates a data folder if need be, and locks it. From then on, all that this process creates is
// closed to other users: the socket runs code, and the database holds people's sources.
Fd LockData(const std::filesystem::path& data);

}  // namespace gpubench::api
