// From result files to a stored run.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gpubench/v1/service.pb.h"
#include "server/access/caller.h"
#include "server/importers/findings.h"
#include "server/ingest/intake.h"
#include "server/ingest/spool.h"
#include "storage/runs.h"

namespace gpubench::ingest {

// One PostRun stream. Nothing is stored before Finish().
class Post {
 public:
  Post(Intake& intake, access::Caller caller)
      : intake_(intake), caller_(std::move(caller)), share_(intake) {}

  void Add(const v1::PostRunRequest& piece);
  v1::PostRunResponse Finish();

 private:
  void Begin(const v1::PostRunRequest& first);
  void EndFile();
  v1::PostRunResponse Preview();
  v1::PostRunResponse Store();
  v1::PostRunResponse StoreExport();
  v1::PostRunResponse StoreShard();
  storage::WholeRun RunOf(std::vector<v1::CaseResult> results) const;
  void AddBaseline(storage::WholeRun& whole) const;

  Intake& intake_;
  const access::Caller caller_;
  IntakeShare share_;
  std::optional<v1::PostSpec> spec_;
  storage::Request request_;
  bool ended_ = false;
  std::size_t bytes_ = 0;
  int files_ = 0;
  // Of the file in progress.
  std::string file_name_;
  std::optional<Spool> file_;
  std::vector<v1::CaseResult> results_;
  importers::Findings findings_;
  // The file that gave each case.
  std::map<std::string, std::string> origins_;
};

}  // namespace gpubench::ingest
