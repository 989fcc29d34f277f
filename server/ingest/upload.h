// How a suite's files get into the daemon, and the limits on them.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "gpubench/v1/service.pb.h"
#include "server/ingest/intake.h"
#include "server/runs/context.h"
#include "storage/files.h"

namespace gpubench::runs {

v1::FindMissingFilesResponse FindMissingFiles(Context& context,
                                              const v1::FindMissingFilesRequest& request);

// One UploadFiles stream.
class Upload {
 public:
  explicit Upload(Context& context) : context_(context), intake_(context) {}

  void Add(const v1::UploadFilesRequest& piece);
  // Makes all files durable.
  v1::UploadFilesResponse Finish();

 private:
  void Store();

  Context& context_;
  Intake intake_;
  // Of the file in progress; empty between files.
  std::string digest_;
  std::string content_;
  storage::Contents unstored_;
  std::size_t unstored_bytes_ = 0;
  std::uint64_t bytes_ = 0;
  int files_ = 0;
};

// `sources`, or the catalog if it names no suite. Throws Error unless every path is safe, every
// file is stored, and the whole is within the limits.
v1::Sources CheckedSources(Context& context, const v1::Sources& sources);

// Stores every file under `folder`, and lists each gpubench.toml among them as a suite.
v1::Sources StoreFolder(storage::Database& db, const std::filesystem::path& folder);

}  // namespace gpubench::runs
