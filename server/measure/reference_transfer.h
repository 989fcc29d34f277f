// Takes a reference's outputs to the other workers whose programs are compared with it.
#pragma once

#include <optional>
#include <vector>

#include "proto/common/file.h"
#include "server/measure/worker_session.h"

namespace gpubench::measure {

// They go through a file, piece by piece, since they may be larger than the daemon's memory.
class ReferenceTransfer {
 public:
  explicit ReferenceTransfer(const GroupContext& context) : context_(context) {}

  // Notes what a check has just kept, in place of all before.
  void Accept(WorkerSession& holder, const wire::CheckRequest& request,
              const wire::CheckReply& reply);

  // Fetches those copies now, and not only when they are first needed.
  void Collect();

  // Gives them to a session that is ready, unless it has them.
  void Supply(WorkerSession& session);

 private:
  // Calls `move` with a request for each piece, which lacks only its direction, and with its size.
  template <typename Move>
  void ForEachPiece(const Move& move) const;

  const GroupContext context_;
  int reference_version_ = 0;
  WorkerSession* holder_ = nullptr;
  std::vector<wire::CarryRequest> copies_;
  std::optional<TempDir> folder_;
};

}  // namespace gpubench::measure
