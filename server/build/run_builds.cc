#include "server/build/run_builds.h"

#include <algorithm>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "server/analysis/verdict.h"

namespace gpubench::build {
namespace {

const Build& BuildOf(const Case& item) { return *std::get<CompiledKind>(item.kind).build; }

// A larger batch would keep its first case waiting, and the other compilers idle.
constexpr std::size_t kMaxBatch = 32;

// The same for builds that can share a compilation.
std::string RecipeOf(const Build& build) {
  wire::BuildSpec spec = build.spec;
  spec.clear_entries();
  spec.clear_entry_usages();
  return Digest(spec.SerializeAsString());
}

// Whether compiling each by itself could show a regression. The time of a shared compilation is
// that of all its entries, so one entry's growth is a smaller share of it.
bool MayHaveRegressed(const wire::BuildResult& before, const wire::BuildResult& now) {
  if (before.shared_with() + now.shared_with() == 0)
    return analysis::CompileTimeRegressed(before.seconds(), now.seconds());
  const double of_one = before.seconds() / (before.shared_with() + 1);
  const double growth =
      now.seconds() - of_one * (std::min(before.shared_with(), now.shared_with()) + 1);
  // An entry may be cheaper than the mean.
  return analysis::CompileTimeRegressed(of_one / 2, of_one / 2 + growth);
}

auto FamilyOf(const Case& item) {
  return std::tuple(item.side, item.result.kernel(), item.result.variant(), item.result.tuning());
}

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
  std::map<std::tuple<std::string, v1::Side, Seconds>, Batch*> open;
  for (const Group& group : groups) {
    for (const Case& item : group.cases) {
      if (!item.Is<CompiledKind>()) continue;
      Job*& job = known[{&BuildOf(item), item.compile_timeout}];
      if (job == nullptr) {
        job = &jobs_.emplace_back(Job{.first_case = &item});
        Batch*& batch = open[{RecipeOf(BuildOf(item)), item.side, item.compile_timeout}];
        if (batch == nullptr || batch->size() == kMaxBatch) batch = &waiting_.emplace_back();
        batch->push_back(job);
      }
      job_of_[&item] = job;
    }
  }
  for (std::size_t i = 0; i < std::min<std::size_t>(queue_.jobs(), jobs_.size()); ++i)
    threads_.emplace_back([this](const std::stop_token& own) { Work(own); });
}

RunBuilds::Batch RunBuilds::NextBatch(const std::stop_token& stop) {
  const MutexLock lock(mutex_);
  changed_.wait(mutex_, stop, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return fault_ || !waiting_.empty() || delivered_ == jobs_.size();
  });
  if (fault_ || waiting_.empty() || stop.stop_requested()) return {};
  Batch batch = std::move(waiting_.front());
  waiting_.pop_front();
  return batch;
}

void RunBuilds::Work(const std::stop_token& stop) {
  for (Batch batch = NextBatch(stop); !batch.empty(); batch = NextBatch(stop)) {
    try {
      Make(batch, stop);
    } catch (...) {
      const MutexLock lock(mutex_);
      fault_ = std::current_exception();
    }
    changed_.notify_all();
  }
}

void RunBuilds::Deliver(Job& job, Built built) {
  const MutexLock lock(mutex_);
  if (built.status == v1::CASE_STATUS_TIMED_OUT) timed_out_[FamilyOf(*job.first_case)] = built;
  job.built = std::move(built);
  ++delivered_;
  changed_.notify_all();
}

std::optional<Built> RunBuilds::Recall(const Case& item) {
  if (std::optional<Built> cached =
          queue_.Find(compilers_.toolchain(), BuildOf(item), item.compile_timeout))
    return cached;
  const MutexLock lock(mutex_);
  const auto found = timed_out_.find(FamilyOf(item));
  return found != timed_out_.end() ? std::optional(found->second) : std::nullopt;
}

void RunBuilds::Make(const Batch& batch, const std::stop_token& stop) {
  Batch due;
  std::vector<const Build*> builds;
  for (Job* job : batch) {
    if (std::optional<Built> known = Recall(*job->first_case)) {
      Deliver(*job, std::move(*known));
    } else {
      builds.push_back(&BuildOf(*due.emplace_back(job)->first_case));
    }
  }
  if (due.size() == 1) Deliver(*due[0], Compile(*due[0]->first_case, stop));
  if (due.size() <= 1) return;
  std::vector<std::optional<Built>> built = queue_.CompileTogether(
      compilers_, builds, due[0]->first_case->compile_timeout, run_.owner(), stop);
  for (std::size_t i = due.size(); i-- > 0;) {
    if (built[i]) {
      Deliver(*due[i], std::move(*built[i]));
    } else {
      const MutexLock lock(mutex_);
      waiting_.push_front({due[i]});
    }
  }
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
  for (std::optional<std::size_t> reported;;) {
    std::string activity;
    {
      const MutexLock lock(mutex_);
      changed_.wait(mutex_, stop_, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
        return IsReady(group) || reported != delivered_;
      });
      if (stop_.stop_requested()) throw Error(Code::kCancelled, "Cancelled.");
      if (fault_) std::rethrow_exception(fault_);
      if (IsReady(group)) return;
      reported = delivered_;
      activity = fmt::format("building {} ({} of {} built)", group.name, delivered_, jobs_.size());
    }
    doing_(activity);
  }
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

// Both sides are compiled again, each by itself, before a compile time fails a gate. A cached
// build's time may be from another day, and a shared one's from another entry.
void RunBuilds::ConfirmSlowBuilds(const Group& group, std::vector<Built>& builds) {
  std::map<std::string, std::size_t> current;
  for (std::size_t i = 0; i < builds.size(); ++i) {
    const Case& item = group.cases[i];
    if (!item.reported || builds[i].artifact.empty()) continue;
    const std::size_t twin = current.emplace(item.result.name(), i).first->second;
    if (twin == i || builds[i].artifact == builds[twin].artifact ||
        !MayHaveRegressed(builds[i].result, builds[twin].result))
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
