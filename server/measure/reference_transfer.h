// Takes a reference's outputs to the other workers whose programs are compared with it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "proto/common/file.h"
#include "server/measure/worker_session.h"

namespace gpubench::measure {

// For one of the workers' slots. The outputs go through a file, piece by piece, since they may be
// larger than the daemon's memory.
class ReferenceTransfer {
 public:
  ReferenceTransfer(const GroupContext& context, std::uint32_t slot)
      : context_(context), slot_(slot) {}

  // Notes what a check has just kept, in place of all before.
  void Accept(WorkerSession& holder, const wire::CheckRequest& request,
              const wire::CheckReply& reply);

  // Counts the calls of Accept(). 0 once the outputs are lost with their worker.
  int version() const;

  // Fetches those copies now, if they are only in that session's worker.
  void CollectFrom(const WorkerSession& session);

  // Gives them to a session that is ready, unless it has them.
  void Supply(WorkerSession& session);

  // Empties the slot in that session's worker, and forgets the outputs.
  void Drop(WorkerSession& session);

 private:
  void Empty(WorkerSession& session) const;
  // Calls `move` with a request for each piece, which lacks only its direction, and with its size.
  template <typename Move>
  void ForEachPiece(const Move& move) const;

  const GroupContext context_;
  const std::uint32_t slot_;
  int version_ = 0;
  WorkerSession* holder_ = nullptr;
  std::vector<wire::Buffer> copies_;
  std::optional<TempDir> folder_;
  bool is_collected_ = false;
};

}  // namespace gpubench::measure
