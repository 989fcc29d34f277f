// How a suite's files get into the daemon.
#pragma once

#include <cstdint>
#include <string>

#include "gpubench/v1/service.pb.h"
#include "server/ingest/intake.h"
#include "storage/files.h"

namespace gpubench::ingest {

v1::FindMissingFilesResponse FindMissingFiles(Intake& intake,
                                              const v1::FindMissingFilesRequest& request);

// One UploadFiles stream.
class Upload {
 public:
  explicit Upload(Intake& intake) : intake_(intake), share_(intake) {}

  void Add(const v1::UploadFilesRequest& piece);
  // Makes all files durable.
  v1::UploadFilesResponse Finish();

 private:
  void Store();

  Intake& intake_;
  IntakeShare share_;
  // Of the file in progress; empty between files.
  std::string digest_;
  std::string content_;
  storage::Contents unstored_;
  std::size_t unstored_bytes_ = 0;
  std::uint64_t bytes_ = 0;
  int files_ = 0;
};

}  // namespace gpubench::ingest
