// Serves the daemon within a Slurm allocation, from a pool of the one device that it has there.
#pragma once

#include <memory>
#include <optional>
#include <stop_token>

#include "gpubench/worker/node.pb.h"
#include "server/pool/pool.h"

namespace gpubench::pool {

class Node {
 public:
  explicit Node(std::stop_token stop);

  // Empty if the request has no reply. Whatever it throws is the node's fault, and its end.
  std::optional<wire::NodeReply> Handle(wire::NodeRequest request);

 private:
  void Open(const wire::OpenNode& open);
  void Begin(std::int64_t run_id);
  void ProvideFolder(wire::NodeCall& call);
  wire::NodeOutcome Ask(wire::NodeCall call);

  const std::stop_token stop_;
  const TempDir scratch_;
  // Both hold only what belongs to the present run.
  const std::filesystem::path blobs_ = scratch_.path() / "blobs";
  const std::filesystem::path folders_ = scratch_.path() / "folders";
  bool has_sandbox_ = false;
  std::optional<Pool> pool_;
  std::string device_id_;
  std::int64_t run_id_ = 0;
  std::unique_ptr<Lease> lease_;
};

}  // namespace gpubench::pool
