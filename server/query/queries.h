// The calls that only read runs. Those that take a request are specified in service.proto.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "gpubench/v1/service.pb.h"
#include "server/access/caller.h"
#include "server/analysis/diff.h"
#include "server/common/content.h"
#include "server/records/live_runs.h"

namespace gpubench::query {

// Thread-safe.
class Queries {
 public:
  Queries(storage::Database& db, ContentReader read_file, records::LiveRuns& live)
      : db_(db), read_file_(std::move(read_file)), live_(live) {}

  v1::GetRunResponse GetRun(const access::Caller& caller, const v1::GetRunRequest& request);
  v1::ListRunsResponse ListRuns(const access::Caller& caller, const v1::ListRunsRequest& request);
  void ReadProfile(const access::Caller& caller, const v1::ReadProfileRequest& request,
                   const std::function<void(const v1::ReadProfileResponse&)>& send);

  // These four have files of their own. The first gives the whole of what its call streams.
  analysis::DiffResult DiffRuns(const access::Caller& caller, const v1::DiffRunsRequest& request);
  v1::GetHistoryResponse GetHistory(const access::Caller& caller, v1::GetHistoryRequest request);
  void ReadAssembly(const access::Caller& caller, const v1::ReadAssemblyRequest& request,
                    const std::function<void(const v1::ReadAssemblyResponse&)>& send);
  void ExportRuns(const access::Caller& caller, const v1::ExportRunsRequest& request,
                  const std::function<void(const v1::ExportRunsResponse&)>& send);

  // These two throw an Error with kNotFound if there is no such run.
  v1::Run Find(const access::Caller& caller, const v1::RunRef& ref);
  // What `previous` means to the owner of `run`.
  v1::Run Previous(const v1::Run& run);

  // With the sources of the run and of its baseline, for whoever could export them.
  v1::RunSpec GetSpec(const access::Caller& caller, const v1::Run& run);

  // A file of such sources. Empty if it is stored with more than `most` bytes.
  std::optional<std::string> ReadSmallFile(const std::string& digest, std::size_t most);

 private:
  storage::Database& db_;
  const ContentReader read_file_;
  records::LiveRuns& live_;
};

}  // namespace gpubench::query
