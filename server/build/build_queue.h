// Compiles in parallel, outside any lease, and remembers what it has compiled.
#pragma once

#include <fmt/format.h>

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <list>
#include <optional>
#include <stop_token>
#include <string>

#include "proto/common/mutex.h"
#include "server/build/cache.h"
#include "server/build/trees.h"
#include "server/plan/plan.h"
#include "server/pool/fair_queue.h"
#include "server/pool/worker.h"

namespace gpubench::build {

// The workers that compile. Both are thread-safe.
struct Compilers {
  // As pool::Host::FindCompilers().
  std::function<wire::DescribeReply(const wire::ToolkitSearch&, const std::stop_token&)> find;
  // As pool::Builders::Ask().
  std::function<pool::Outcome(pool::Call, const std::stop_token&)> ask;
};

// Thread-safe.
class BuildQueue {
 public:
  // It keeps what it builds below `data`. `read` gives the sources. At most `jobs` compilers run at
  // once.
  BuildQueue(Compilers compilers, const std::filesystem::path& data, ContentReader read,
             unsigned jobs);

  unsigned jobs() const { return jobs_; }
  const std::filesystem::path& folder() const { return folder_; }
  Trees& trees() { return trees_; }

  // Counts the builds and folders that were last used before `since`, and with `remove` removes
  // them.
  std::size_t Unused(std::filesystem::file_time_type since, bool remove) {
    return cache_.Unused(since, remove) + trees_.Unused(since, remove);
  }

  // The compilers as they are now. Builds that are compared must be of the same ones.
  wire::DescribeReply FindCompilers(const wire::ToolkitSearch& search,
                                    const std::stop_token& stop) {
    return compilers_.find(search, stop);
  }

  // From the cache, if it is there.
  std::optional<Built> Find(const std::string& toolchain, const Build& build,
                            Seconds timeout) const;

  // Waits until it is the user's turn, and compiles. What the compiler makes of the source
  // is a Built; Error is thrown for a cancellation and for the host's faults.
  Built Compile(const wire::DescribeReply& compilers, const Build& build, Seconds timeout,
                const std::string& user, const std::stop_token& stop);

  // Likewise, in one compilation, for builds that differ only in their entries. Each that it has
  // not built has to be compiled by itself, which also says what is wrong with it.
  std::vector<std::optional<Built>> CompileTogether(const wire::DescribeReply& compilers,
                                                    const std::vector<const Build*>& builds,
                                                    Seconds timeout, const std::string& user,
                                                    const std::stop_token& stop);

  // Likewise for a command's program, in `folder`.
  Built BuildIn(const std::filesystem::path& folder, wire::CommandRequest request, Seconds timeout,
                const std::string& user, const std::stop_token& stop);

  // The folder of a user's caches for Python. Each user has their own, since what the frameworks
  // keep there is code.
  Tree TakePythonCache(const std::string& user, const std::string& project) {
    return trees_.Take(fmt::format("python {:?} {:?}", user, project));
  }

  // Waits likewise, and has a worker describe a Python suite. Throws an Error with kInvalidArgument
  // if the suite cannot be imported.
  std::string Describe(wire::PythonRequest request, const std::string& user);

  // Ends the imports that go on, and all later ones, for a daemon that is stopping.
  void StopDescribing() { describing_.request_stop(); }

  // The serialized wire::Artifact that a Built names; empty for any other name.
  std::optional<std::string> Artifact(const std::string& name) const;
  // Its kernels for a GPU, each with its cubin.
  std::vector<wire::DeviceCode> DeviceCodeOf(const std::string& artifact) const;

  // Waits for the user's turn. Throws an Error with kFailedPrecondition if the host cannot do it.
  wire::DisassembleReply Disassemble(wire::DisassembleRequest request, const std::string& user,
                                     const std::stop_token& stop);

 private:
  class Turn;

  pool::Outcome AskToBuild(const wire::DescribeReply& compilers, wire::BuildSpec spec,
                           Seconds timeout, const std::string& user, const std::stop_token& stop);
  Built Keep(const wire::DescribeReply& compilers, const Build& build, wire::BuildResult result);

  const Compilers compilers_;
  const std::filesystem::path folder_;
  const Cache cache_;
  Trees trees_;
  const ContentReader read_;
  const unsigned jobs_;
  std::stop_source describing_;
  Mutex mutex_;
  std::condition_variable_any changed_;
  unsigned compiling_ ABSL_GUARDED_BY(mutex_) = 0;
  std::list<const Turn*> waiting_ ABSL_GUARDED_BY(mutex_);
  pool::FairQueue fair_queue_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace gpubench::build
