// A real daemon on loopback, with TLS, the sandbox and eight fake GPUs.
#pragma once

#include <optional>
#include <string>

#include "client/rpc/logins.h"
#include "proto/common/process.h"

namespace gpubench::stress {

constexpr int kGpus = 8;

class Daemon {
 public:
  // Makes its folder with `gpubenchd init`.
  Daemon();

  // Returns at once.
  void Start();
  // Returns how it ended.
  Exit End(int signal);

  const client::Login& admin() const { return admin_; }
  std::string Log() const { return ReadFile(folder_.path() / "log"); }

  // The fake driver gives no second context on a GPU while one process holds this file's lock.
  std::filesystem::path SoleFile(int gpu) const;

  // The first column of the first row, from a copy of the database as it lies on disk.
  std::string Query(const std::string& sql) const;

  double ResidentMebibytes() const;
  int CountDescriptors() const;
  // Those that this daemon, or an earlier one with its folder, has started, and itself.
  int CountProcesses() const;

 private:
  std::filesystem::path data() const { return folder_.path() / "data"; }

  TempDir folder_;
  client::Login admin_;
  std::optional<Child> child_;
};

}  // namespace gpubench::stress
