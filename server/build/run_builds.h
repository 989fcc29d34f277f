// The builds of one run, made ahead of the groups that need them.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "gpubench/v1/run.pb.h"
#include "proto/common/mutex.h"
#include "server/build/build_queue.h"

namespace gpubench::build {

// Each distinct build is made once, and those that differ only in their entries share a
// compilation. After a variant has timed out at one tuning, it is not compiled again at that tuning
// for other shapes. Thread-safe.
class RunBuilds {
 public:
  // Told what is waited for, such as "building softmax/cols=256 (3 of 9 built)".
  using Doing = std::function<void(const std::string& activity)>;

  // Starts on the groups' compilations, in order. `queue`, `run` and `groups` must outlive it.
  // Every method throws an Error with kCancelled once `stop` is requested.
  RunBuilds(BuildQueue& queue, const v1::Run& run, std::span<const Group> groups,
            const wire::ToolkitSearch& search, Doing doing, std::stop_token stop);

  // Returns when the group's compilations have ended.
  void Wait(const Group& group);

  // Waits likewise, builds the group's commands, and gives an entry for each case.
  std::vector<Built> Finish(const Group& group);

  // The folder of the CUDA Toolkit that they use; empty if there is none.
  const std::string& toolkit() const { return compilers_.toolkit(); }

 private:
  // Side, kernel, variant and tuning.
  using Family = std::tuple<v1::Side, std::string, std::string, std::string>;

  struct Job {
    const Case* first_case;
    std::optional<Built> built;
  };

  // The jobs of one compilation.
  using Batch = std::vector<Job*>;

  void Work(const std::stop_token& stop);
  // Waits while another thread's batch may yet fall apart. Empty when nothing is left.
  Batch NextBatch(const std::stop_token& stop);
  void Make(const Batch& batch, const std::stop_token& stop);
  void Deliver(Job& job, Built built);
  // From the cache, or from a time-out of its family.
  std::optional<Built> Recall(const Case& item);

  Built Compile(const Case& item, const std::stop_token& stop);
  bool IsReady(const Group& group) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ConfirmSlowBuilds(const Group& group, std::vector<Built>& builds);

  // What building comes to for each kind.
  static Built BuiltOf(const Case& /*item*/, const NotRun& /*kind*/) { return {}; }
  Built BuiltOf(const Case& item, const CompiledKind& kind);
  Built BuiltOf(const Case& item, const PythonKind& kind);
  Built BuiltOf(const Case& item, const CommandKind& kind);

  BuildQueue& queue_;
  const v1::Run& run_;
  const Doing doing_;
  const std::stop_token stop_;
  const wire::DescribeReply compilers_;
  Mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Job> jobs_ ABSL_GUARDED_BY(mutex_);
  std::map<const Case*, Job*> job_of_ ABSL_GUARDED_BY(mutex_);
  std::deque<Batch> waiting_ ABSL_GUARDED_BY(mutex_);
  std::size_t delivered_ ABSL_GUARDED_BY(mutex_) = 0;
  std::map<Family, Built> timed_out_ ABSL_GUARDED_BY(mutex_);
  std::exception_ptr fault_ ABSL_GUARDED_BY(mutex_);
  std::optional<Built> python_cache_ ABSL_GUARDED_BY(mutex_);
  Mutex rebuilt_mutex_;
  std::map<const Build*, Built> rebuilt_ ABSL_GUARDED_BY(rebuilt_mutex_);
  // Last, so that they are stopped and joined first.
  std::vector<std::jthread> threads_;
};

}  // namespace gpubench::build
