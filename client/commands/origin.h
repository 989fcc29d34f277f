// Where a new run's code comes from: what git says, then the CI job, and above both the flags.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "client/commands/subcommand.h"
#include "gpubench/v1/run.pb.h"

namespace gpubench::client {

using Labels = google::protobuf::Map<std::string, std::string>;

// --label, which may be repeated.
Flag LabelFlag(std::string help, Labels& labels);

// A day such as 2026-03-01, which starts at midnight UTC, or a time as RFC 3339 writes it. Throws
// an Error with kInvalidArgument.
google::protobuf::Timestamp ParseDate(const std::string& text);

// The flags write to this object.
class Origin {
 public:
  // --commit, --branch, --pull-request and --label.
  FlagGroup Flags(Labels& labels);

  // `git` is what git says of `folder`, and is empty outside a repository.
  void Complete(const std::filesystem::path& folder, v1::GitContext& git) const;

  // Only what --branch and --pull-request say.
  void ApplyBranch(v1::GitContext& git) const;

  bool names_commit() const { return !commit_.empty(); }

 private:
  std::string commit_;
  std::string branch_;
  std::optional<std::uint32_t> pull_request_;
};

}  // namespace gpubench::client
