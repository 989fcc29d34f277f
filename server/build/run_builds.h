// The builds of one run, made ahead of the groups that need them.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "server/build/build_queue.h"

namespace gpubench::build {

// Each distinct build is made once. After a variant has timed out at one tuning, it is not compiled
// again at that tuning for other shapes. Thread-safe.
class RunBuilds {
 public:
  // Starts on the groups' builds, in order. `queue` and `groups` must outlive it.
  RunBuilds(BuildQueue& queue, std::span<const Group> groups, std::string user,
            const wire::ToolkitSearch& search, const std::stop_token& stop);

  // Whether Wait() would return at once.
  bool Ready(const Group& group);

  // For each of the group's cases, its build; an empty one for a case that has none.
  // Throws an Error with kCancelled when `stop` is requested.
  std::vector<Built> Wait(const Group& group, const std::stop_token& stop);

  // Compiles the case now, whether or not its build is cached.
  Built Compile(const Case& item, const std::stop_token& stop);

  const std::string& toolchain() const { return compilers_.toolchain(); }

 private:
  // Side, kernel, variant and tuning.
  using Family = std::tuple<v1::Side, std::string, std::string, std::string>;

  struct Job {
    const Case* first_case;
    std::optional<Built> built;
  };

  void Work(const std::stop_token& stop);
  Built Make(const Case& item, const std::stop_token& stop);
  bool AllBuilt(const Group& group) const;

  BuildQueue& queue_;
  const std::string user_;
  const wire::DescribeReply compilers_;
  std::map<const Case*, Job*> job_of_;
  std::deque<Job> jobs_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::size_t next_ = 0;
  std::map<Family, Built> timed_out_;
  std::exception_ptr fault_;
  // Last, so that they are stopped and joined first.
  std::vector<std::jthread> threads_;
};

}  // namespace gpubench::build
