// The lock that keeps two daemons of one host off one card.
#pragma once

#include <string>

#include "proto/common/file.h"

namespace gpubench::pool {

// Empty if another process holds the lock. Closing the descriptor, or dying, releases it.
// The locks are files in GPUBENCH_LOCK_DIR, by default /dev/shm, which all users share.
Fd TryLockGpu(const std::string& uuid);

}  // namespace gpubench::pool
