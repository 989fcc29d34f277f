// The room, in memory and on disk, that what callers send may take.
#pragma once

#include <cstddef>

#include "server/runs/context.h"

namespace gpubench::runs {

// Throws an Error with kResourceExhausted unless `bytes` more would leave the disk its reserve,
// which lets queued runs finish, and admins revoke and prune.
void RequireRoom(const Context& context, std::size_t bytes = 0);

// One stream's share of the bytes that all streams together may hold in memory.
class Intake {
 public:
  explicit Intake(Context& context) : context_(context) {}
  Intake(const Intake&) = delete;
  Intake& operator=(const Intake&) = delete;
  ~Intake() { Release(); }

  // Throws an Error with kResourceExhausted.
  void Take(std::size_t bytes);
  void Release();

 private:
  Context& context_;
  std::size_t bytes_ = 0;
};

}  // namespace gpubench::runs
