// What GitHub Actions and GitLab CI say of the code that a job has checked out.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "gpubench/v1/run.pb.h"

namespace gpubench::client {

struct CiJob {
  std::string repository;
  std::string commit;
  // Of a pull request, the one that it comes from. Empty for a tag.
  std::string branch;
  std::uint32_t pull_request = 0;
};

// Empty outside those two.
std::optional<CiJob> FindCiJob();

// Adds to `git` what only the job knows. `git` has no commit where there is no checkout.
void AddCiJob(const CiJob& job, v1::GitContext& git);

}  // namespace gpubench::client
