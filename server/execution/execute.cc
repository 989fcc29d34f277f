#include "server/execution/execute.h"

#include <algorithm>
#include <future>

#include "server/execution/tuner.h"

namespace gpubench::execution {
namespace {

class Execution {
 public:
  Execution(const Facilities& facilities, const Prepared& prepared, const Reporter& reporter,
            const std::stop_token& stop)
      : facilities_(facilities),
        prepared_(prepared),
        reporter_(reporter),
        pass_on_(stop, [this] { stop_.request_stop(); }),
        runner_(facilities, prepared, reporter, stop_.get_token()) {}

  void Run() {
    facilities_.leases.RetryFailedDevices(prepared_.device_ids);
    const std::size_t count = std::clamp<std::size_t>(prepared_.device_ids.size(), 1,
                                                      std::max<std::size_t>(groups().size(), 1));
    std::vector<std::future<void>> threads;
    threads.reserve(count);
    while (threads.size() < count)
      threads.push_back(std::async(std::launch::async, [&] { RunGroups(); }));
    for (const std::future<void>& thread : threads) {
      while (thread.wait_for(std::chrono::milliseconds(250)) != std::future_status::ready)
        FailIfOverTime();
    }
    facilities_.leases.Forget(prepared_.run.id());
    if (fault_) std::rethrow_exception(fault_);
  }

 private:
  const std::vector<Group>& groups() const { return prepared_.plan.groups; }

  // The first fault is the run's. It stops all threads, whose own faults are then cancellations.
  void Fail(const std::exception_ptr& fault) {
    if (!failed_.exchange(true)) fault_ = fault;
    stop_.request_stop();
  }

  void FailIfOverTime() {
    if (runner_.Taken() <= facilities_.time_limit) return;
    Fail(std::make_exception_ptr(
        Error(Code::kResourceExhausted,
              "It took longer than the {:g} s that this daemon allows a run (limits.run_time). "
              "Split it, as with --shard.",
              facilities_.time_limit.count())));
  }

  // Takes one group after another, on whichever device comes free.
  void RunGroups() {
    try {
      if (!prepared_.plan.tunables.empty())
        return Tune(prepared_, facilities_.builds.jobs(), runner_, reporter_);
      if (!prepared_.device_ids.empty() && facilities_.leases.IsRented(prepared_.device_ids[0])) {
        for (const Group& group : groups()) runner_.WaitForBuilds(group);
        facilities_.leases.RetryFailedDevices(prepared_.device_ids);
      }
      for (std::size_t i = next_++; i < groups().size(); i = next_++) {
        FailIfOverTime();
        measure::Results results = runner_.Run(groups()[i]);
        reporter_.measured(std::move(results), runner_.Taken());
      }
    } catch (...) {
      Fail(std::current_exception());
    }
  }

  const Facilities& facilities_;
  const Prepared& prepared_;
  const Reporter& reporter_;
  std::stop_source stop_;
  const std::stop_callback<std::function<void()>> pass_on_;
  GroupRunner runner_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<bool> failed_ = false;
  std::exception_ptr fault_;
};

}  // namespace

void Execute(const Facilities& facilities, const Prepared& prepared, const Reporter& reporter,
             const std::stop_token& stop) {
  Execution(facilities, prepared, reporter, stop).Run();
}

}  // namespace gpubench::execution
