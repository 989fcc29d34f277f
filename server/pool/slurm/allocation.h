// A job that has started, as the daemon's end of node.proto.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "gpubench/worker/node.pb.h"
#include "proto/common/error.h"
#include "server/pool/slurm/job.h"
#include "server/pool/worker.h"

namespace gpubench::pool {

// The allocation is of no more use.
class NodeLost : public Error {
 public:
  NodeLost(bool is_broken, const std::string& message)
      : Error(Code::kInternal, "{}", message), is_broken_(is_broken) {}

  // Whether the node has said itself that it does not work. Otherwise it was taken away, or died.
  bool is_broken() const { return is_broken_; }

 private:
  bool is_broken_;
};

// Its requests throw NodeLost, or an Error with kCancelled, and it is then spent. For one thread at
// a time.
class Allocation {
 public:
  Allocation(std::unique_ptr<Job> job, Seconds node_timeout)
      : job_(std::move(job)), node_timeout_(node_timeout) {}

  const Job& job() const { return *job_; }
  bool is_spent() const { return is_spent_; }

  // As the node sees it.
  const v1::Device& device() const { return device_; }
  bool occupied() const { return occupied_; }
  const std::vector<std::string>& workers() const { return workers_; }

  void Open(const wire::OpenNode& open, const std::stop_token& stop);

  // Starts a lease, whose methods the others are.
  void Begin(std::int64_t run_id, const std::stop_token& stop);
  Outcome Ask(Call call, const std::stop_token& stop);
  v1::Calibration Calibrate(const std::stop_token& stop);
  void EndWorker(const std::string& name);

 private:
  wire::NodeReply Exchange(wire::NodeRequest request, const std::stop_token& stop);
  wire::NodeReply Await(const std::stop_token& stop);
  NodeLost Lost(std::string_view how) const;

  const std::unique_ptr<Job> job_;
  const Seconds node_timeout_;
  bool is_spent_ = false;
  v1::Device device_;
  bool occupied_ = false;
  std::vector<std::string> workers_;
  // They go with the next request.
  std::vector<std::string> to_end_;
  std::int64_t run_id_ = 0;
  // What the node has: blobs for the run, and commands' folders for the lease.
  std::set<std::string> blobs_;
  std::set<std::string> folders_;
};

}  // namespace gpubench::pool
