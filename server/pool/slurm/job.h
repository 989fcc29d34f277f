// One job of one GPU, and every Slurm command that the daemon runs.
#pragma once

#include <optional>
#include <set>
#include <stop_token>
#include <string>

#include "proto/common/process.h"
#include "server/pool/slurm/options.h"

namespace gpubench::pool {

using Nodes = std::set<std::string>;

// gpubench-node takes this flag, and then the command to run. See node/srun_parent.h.
constexpr std::string_view kParentFlag = "--parent-of";
// Starts the first line that gpubench-node prints, which goes on with its build, job and node.
constexpr std::string_view kGreeting = "gpubench-node ";

// An srun of gpubench-node. The job ends with this object, and with this process.
class Job {
 public:
  // Submits it. Throws Error if srun cannot be started.
  Job(const SlurmOptions& options, const GpuType& type, Nodes excluded);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  // Waits for that long at most, and moves what it can from `unsent` and to `received`. False once
  // the job's output has ended.
  bool Pump(Seconds time, const std::stop_token& stop);

  // Whether gpubench-node has greeted. If so, `received` has only what follows.
  bool Started();

  // Each is empty until it is known.
  const std::string& id() const { return id_; }
  const std::string& node() const { return node_; }
  const std::string& version() const { return version_; }

  // Why it is pending, in Slurm's words; empty if that is not known. Asks the controller.
  std::string Reason() const;

  const Nodes& excluded() const { return excluded_; }
  // For a job that is pending. Those that it was submitted without stay excluded: srun would wait
  // for ever to start its task on one of them.
  void Exclude(Nodes nodes);

  // The node that it ran on, also if gpubench-node did not start there. Empty if that is not known.
  std::string Blamed() const;

  // The end of what srun and the node have said on stderr, as one line.
  std::string Said() const;

  // For the task's stdin, and from its stdout.
  std::string unsent;
  std::string received;

 private:
  const Nodes first_excluded_;
  Nodes excluded_;
  Fd in_;
  Fd out_;
  Fd err_;
  std::optional<Child> parent_;
  std::size_t sent_ = 0;
  std::string said_;
  std::string id_;
  std::string node_;
  std::string version_;
};

// Of this installation. A node with any other may measure in another way.
std::string BuildName();

// Ends the jobs that were left by a daemon whose whole host went down.
// Throws Error if Slurm's commands are not installed.
void CancelLeftovers(const SlurmOptions& options);

}  // namespace gpubench::pool
