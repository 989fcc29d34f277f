// Compiles in parallel, outside any lease, and remembers what it has compiled.
#pragma once

#include <condition_variable>
#include <filesystem>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>

#include "server/build/cache.h"
#include "server/plan/plan.h"
#include "server/pool/pool.h"

namespace gpubench::build {

// Thread-safe.
class BuildQueue {
 public:
  // `read` gives the sources. At most `jobs` compilers run at once.
  BuildQueue(pool::Pool& pool, const std::filesystem::path& cache_folder, ContentReader read,
             unsigned jobs);

  unsigned jobs() const { return jobs_; }
  const Cache& cache() const { return cache_; }

  // The compilers as they are now. Builds that are compared must be of the same ones.
  wire::DescribeReply FindCompilers(const wire::ToolkitSearch& search,
                                    const std::stop_token& stop) {
    return pool_.host().FindCompilers(search, stop);
  }

  // From the cache, if it is there.
  std::optional<Built> Find(const std::string& toolchain, const Build& build,
                            Seconds timeout) const;

  // Waits until it is the user's turn, and compiles. What the compiler makes of the source
  // is a Built; Error is thrown for a cancellation and for the daemon's own faults.
  Built Compile(const wire::DescribeReply& compilers, const Build& build, Seconds timeout,
                const std::string& user, const std::stop_token& stop);

  // Likewise for a command's program, in `folder`.
  Built BuildIn(const std::filesystem::path& folder, wire::CommandRequest request, Seconds timeout,
                const std::string& user, const std::stop_token& stop);

  // The serialized wire::Artifact that a Built names; empty for any other name.
  std::optional<std::string> Artifact(const std::string& name) const;

 private:
  class Turn;

  pool::Pool& pool_;
  const Cache cache_;
  const ContentReader read_;
  const unsigned jobs_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  unsigned compiling_ = 0;
  std::list<const Turn*> waiting_;
  pool::FairQueue fair_queue_;
};

}  // namespace gpubench::build
