#include "server/build/run_builds.h"

#include <algorithm>

#include "proto/common/error.h"
#include "server/analysis/verdict.h"

namespace gpubench::build {
namespace {

const Build& BuildOf(const Case& item) { return *std::get<CompiledKind>(item.kind).build; }

Built InTree(Built built, Tree tree) {
  built.folder = tree.folder;
  built.folder_lock = std::make_shared<const Fd>(std::move(tree.lock));
  return built;
}

}  // namespace

RunBuilds::RunBuilds(BuildQueue& queue, const v1::Run& run, std::span<const Group> groups,
                     const wire::ToolkitSearch& search, Doing doing, std::stop_token stop)
    : queue_(queue),
      run_(run),
      doing_(std::move(doing)),
      stop_(std::move(stop)),
      compilers_(queue.FindCompilers(search, stop_)) {
  std::map<std::pair<const Build*, Seconds>, Job*> known;
  for (const Group& group : groups) {
    for (const Case& item : group.cases) {
      if (!item.Is<CompiledKind>()) continue;
      Job*& job = known[{&BuildOf(item), item.compile_timeout}];
      if (job == nullptr) job = &jobs_.emplace_back(Job{.first_case = &item});
      job_of_[&item] = job;
    }
  }
  for (std::size_t i = 0; i < std::min<std::size_t>(queue_.jobs(), jobs_.size()); ++i)
    threads_.emplace_back([this](const std::stop_token& own) { Work(own); });
}

RunBuilds::Job* RunBuilds::NextJob() {
  const MutexLock lock(mutex_);
  return next_ < jobs_.size() && !fault_ ? &jobs_[next_++] : nullptr;
}

void RunBuilds::Work(const std::stop_token& stop) {
  for (Job* job = NextJob(); job != nullptr && !stop.stop_requested(); job = NextJob()) {
    try {
      Built built = Make(*job->first_case, stop);
      const MutexLock lock(mutex_);
      job->built = std::move(built);
    } catch (...) {
      const MutexLock lock(mutex_);
      fault_ = std::current_exception();
    }
    changed_.notify_all();
  }
}

Built RunBuilds::Make(const Case& item, const std::stop_token& stop) {
  if (std::optional<Built> cached =
          queue_.Find(compilers_.toolchain(), BuildOf(item), item.compile_timeout))
    return *cached;
  const Family family(item.side, item.result.kernel(), item.result.variant(), item.result.tuning());
  if (const MutexLock lock(mutex_); timed_out_.contains(family)) return timed_out_[family];
  Built built = Compile(item, stop);
  const MutexLock lock(mutex_);
  if (built.status == v1::CASE_STATUS_TIMED_OUT) timed_out_[family] = built;
  return built;
}

Built RunBuilds::Compile(const Case& item, const std::stop_token& stop) {
  return queue_.Compile(compilers_, BuildOf(item), item.compile_timeout, run_.owner(), stop);
}

bool RunBuilds::IsReady(const Group& group) const {
  return fault_ || std::ranges::all_of(
                       group.cases, [&](const Case& item) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
                         return !job_of_.contains(&item) || job_of_.at(&item)->built;
                       });
}

void RunBuilds::Wait(const Group& group) {
  bool is_ready = false;
  {
    const MutexLock lock(mutex_);
    is_ready = IsReady(group);
  }
  if (!is_ready) doing_("building " + group.name);
  const MutexLock lock(mutex_);
  changed_.wait(mutex_, stop_,
                [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) { return IsReady(group); });
  if (stop_.stop_requested()) throw Error(Code::kCancelled, "Cancelled.");
  if (fault_) std::rethrow_exception(fault_);
}

std::vector<Built> RunBuilds::Finish(const Group& group) {
  Wait(group);
  std::vector<Built> builds;
  builds.reserve(group.cases.size());
  for (const Case& item : group.cases)
    builds.push_back(
        std::visit([&](const auto& kind) { return this->BuiltOf(item, kind); }, item.kind));
  ConfirmSlowBuilds(group, builds);
  return builds;
}

Built RunBuilds::BuiltOf(const Case& item, const CompiledKind& /*kind*/) {
  const MutexLock lock(mutex_);
  return *job_of_.at(&item)->built;
}

// Python compiles in its first call, and needs only a folder for its caches.
Built RunBuilds::BuiltOf(const Case& /*item*/, const PythonKind& /*kind*/) {
  const MutexLock lock(mutex_);
  if (!python_cache_)
    python_cache_ = InTree({}, queue_.TakePythonCache(run_.owner(), run_.project()));
  python_cache_->run_token = run_.uid();
  return *python_cache_;
}

Built RunBuilds::BuiltOf(const Case& item, const CommandKind& kind) {
  doing_("building " + item.result.name());
  wire::CommandRequest recipe = kind.program->build;
  recipe.clear_files();
  Tree tree = queue_.trees().Take(fmt::format("{:?} {:?} {:?} {} {} {:?} {}", run_.owner(),
                                              run_.project(), run_.device_model(),
                                              item.result.name(), static_cast<int>(item.side),
                                              compilers_.toolchain(), recipe.SerializeAsString()));
  Built built =
      queue_.BuildIn(tree.folder, kind.program->build, item.compile_timeout, run_.owner(), stop_);
  return InTree(std::move(built), std::move(tree));
}

// Both sides are compiled again before a compile time fails a gate, since a cached build's time may
// be from another day.
void RunBuilds::ConfirmSlowBuilds(const Group& group, std::vector<Built>& builds) {
  std::map<std::string, std::size_t> current;
  for (std::size_t i = 0; i < builds.size(); ++i) {
    const Case& item = group.cases[i];
    if (!item.reported || builds[i].artifact.empty()) continue;
    const std::size_t twin = current.emplace(item.result.name(), i).first->second;
    if (twin == i ||
        !analysis::CompileTimeRegressed(builds[i].result.seconds(), builds[twin].result.seconds()))
      continue;
    doing_("confirming the compile time of " + item.result.name());
    const MutexLock lock(rebuilt_mutex_);
    for (const std::size_t side : {i, twin}) {
      const Build* build = &BuildOf(group.cases[side]);
      if (!rebuilt_.contains(build)) rebuilt_[build] = Compile(group.cases[side], stop_);
      builds[side] = rebuilt_[build];
    }
  }
}

}  // namespace gpubench::build
