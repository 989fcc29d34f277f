// One person or CI job, with a token and a connection of their own, through the real client's code.
#pragma once

#include <memory>
#include <set>
#include <string>

#include "client/rpc/connection.h"
#include "proto/common/file.h"

namespace gpubench::stress {

// A submitted run has this many groups, of one case each.
constexpr int kGroups = 4;

// Every method throws if a call fails, or if its answer is wrong.
class User {
 public:
  // Without `patient`, no call is ever repeated.
  User(client::Connection& admin, const std::string& name, bool patient);

  // Each run has a label that no other has.
  v1::Run Submit();
  v1::Run Post(int milliseconds);

  // Waits for a submitted run, and gives the GPUs that it has used.
  std::set<std::string> Follow(const v1::Run& run);

  // Submits and follows a run, posts two, and diffs those.
  std::set<std::string> TakeRound();

 private:
  std::string name_;
  TempDir folder_;
  std::unique_ptr<client::Connection> daemon_;
  int marks_ = 0;
};

}  // namespace gpubench::stress
