#include "server/build/run_builds.h"

#include <algorithm>

#include "proto/common/error.h"

namespace gpubench::build {

RunBuilds::RunBuilds(BuildQueue& queue, std::span<const Group> groups, std::string user,
                     const wire::ToolkitSearch& search, const std::stop_token& stop)
    : queue_(queue), user_(std::move(user)), compilers_(queue.FindCompilers(search, stop)) {
  std::map<std::pair<const Build*, Seconds>, Job*> known;
  for (const Group& group : groups) {
    for (const Case& item : group.cases) {
      if (!item.build) continue;
      Job*& job = known[{item.build.get(), item.compile_timeout}];
      if (job == nullptr) job = &jobs_.emplace_back(Job{.first_case = &item});
      job_of_[&item] = job;
    }
  }
  for (std::size_t i = 0; i < std::min<std::size_t>(queue_.jobs(), jobs_.size()); ++i) {
    threads_.emplace_back([this](const std::stop_token& own) { Work(own); });
  }
}

void RunBuilds::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (next_ < jobs_.size() && !fault_ && !stop.stop_requested()) {
    Job& job = jobs_[next_++];
    lock.unlock();
    try {
      Built built = Make(*job.first_case, stop);
      lock.lock();
      job.built = std::move(built);
    } catch (...) {
      lock.lock();
      fault_ = std::current_exception();
    }
    changed_.notify_all();
  }
}

Built RunBuilds::Make(const Case& item, const std::stop_token& stop) {
  if (std::optional<Built> cached = queue_.Find(toolchain(), *item.build, item.compile_timeout))
    return *cached;
  const Family family(item.side, item.result.kernel(), item.result.variant(), item.result.tuning());
  {
    const std::scoped_lock lock(mutex_);
    if (timed_out_.contains(family)) return timed_out_[family];
  }
  Built built = Compile(item, stop);
  const std::scoped_lock lock(mutex_);
  if (built.status == v1::CASE_STATUS_TIMED_OUT) timed_out_[family] = built;
  return built;
}

Built RunBuilds::Compile(const Case& item, const std::stop_token& stop) {
  return queue_.Compile(compilers_, *item.build, item.compile_timeout, user_, stop);
}

bool RunBuilds::AllBuilt(const Group& group) const {
  return std::ranges::all_of(
      group.cases, [&](const Case& item) { return !item.build || job_of_.at(&item)->built; });
}

bool RunBuilds::Ready(const Group& group) {
  const std::scoped_lock lock(mutex_);
  return AllBuilt(group);
}

std::vector<Built> RunBuilds::Wait(const Group& group, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, stop, [&] { return fault_ || AllBuilt(group); });
  if (stop.stop_requested()) throw Error(Code::kCancelled, "Cancelled.");
  if (fault_) std::rethrow_exception(fault_);
  std::vector<Built> builds;
  builds.reserve(group.cases.size());
  for (const Case& item : group.cases)
    builds.push_back(item.build ? *job_of_.at(&item)->built : Built());
  return builds;
}

}  // namespace gpubench::build
