#include "server/worker/cpu/scheduler.h"

#include <fmt/format.h>

#include <csignal>
#include <cstring>
#include <deque>

#include "server/worker/cpu/block.h"
#include "server/worker/cpu/fiber.h"
#include "server/worker/cpu/host.h"

namespace gpubench::worker {
namespace {

using cpu::Extent;

// A few tenths of a second of polling, in which no thread exits and no atomic changes anything.
constexpr unsigned kMaxIdlePolls = 1U << 26;
constexpr unsigned char kSharedGuardByte = 0xfd;

// Steps through `size`, x first. False when it wraps around.
bool Advance(Extent& index, const Extent& size) {
  if (++index.x < size.x) return true;
  index.x = 0;
  if (++index.y < size.y) return true;
  index.y = 0;
  return ++index.z < size.z;
}

void Store(void* variable, const Extent& value) { std::memcpy(variable, &value, sizeof value); }

std::string Text(const Extent& e) { return fmt::format("({}, {}, {})", e.x, e.y, e.z); }

// The state of the one grid that can be running.
class Scheduler {
 public:
  // It is never destroyed, since a user's exit() would do that from one of its stacks.
  static Scheduler& Get() {
    static auto* const scheduler = new Scheduler;
    return *scheduler;
  }

  void Run(const cpu::Launch& launch) {
    if (current_ != nullptr) Fault("launched a kernel, which only host code can do here");
    ThrowIfFaulted();
    launch_ = launch;
    threads_ = launch.block.x * launch.block.y * launch.block.z;
    Store(launch.module->block_size, launch.block);
    Store(launch.module->grid_size, launch.grid);
    const std::span guard(launch.module->dynamic_shared + launch.shared_bytes,
                          cpu::kSharedGuardBytes);
    std::ranges::fill(guard, kSharedGuardByte);
    block_index_ = {};
    BeginBlock();
    current_ = &IdleFiber();
    host_.SwitchTo(*current_);
    if (fault_.empty() && std::ranges::count(guard, kSharedGuardByte) != std::ssize(guard)) {
      fault_ = fmt::format("{} wrote past its {} bytes of dynamic shared memory. Raise `shared`.",
                           launch.name, launch.shared_bytes);
    }
    ThrowIfFaulted();
  }

  void ThrowIfFaulted() const {
    if (!fault_.empty()) throw Failure(wire::Failure::KIND_FAULT, fault_);
  }

  cpu::Votes Barrier(bool vote, cpu::Site site) {
    RequireKernel();
    if (!block_.ArriveAtBarrier(thread_, vote, site)) {
      Fault(
          fmt::format("can never proceed: it waits at the barrier at {}, and others at the one at "
                      "{}. Make all live threads of a block reach the same barrier",
                      Describe(site), Describe(block_.barrier_site())));
    }
    Wait();
    return block_.votes();
  }

  void Exchange(cpu::Exchange& exchange) {
    RequireKernel();
    if ((exchange.mask >> thread_ % cpu::kWarpSize & 1) == 0) {
      Fault(fmt::format("is not in the mask {:#010x} of its own shuffle, vote or __syncwarp",
                        exchange.mask));
    }
    block_.ArriveAtExchange(thread_, exchange);
    Wait();
  }

  unsigned Converge(cpu::Site site) {
    RequireKernel();
    unsigned lanes = 0;
    block_.ArriveToConverge(thread_, site, lanes);
    Wait();
    return lanes;
  }

  void Yield() {
    if (current_ == nullptr) return;
    if (*launch_.module->idle_polls > kMaxIdlePolls) {
      Fault(
          "can never proceed: it spins on memory that nothing changes. Here blocks run one after "
          "another, so a block can wait only for an earlier one");
    }
    if (started_ == threads_) block_.Converge();
    block_.MakeReady(thread_);
    // The thread may be waiting for one that has not started.
    Wait(/*prefer_new=*/true);
  }

  // `what` goes on from the thread's name.
  [[noreturn]] void Fault(std::string_view what) {
    if (current_ == nullptr) {
      fault_ = fmt::format("Host code {}.", what);
      throw Failure(wire::Failure::KIND_FAULT, fault_);
    }
    Extent index{};
    std::memcpy(&index, launch_.module->thread_index, sizeof index);
    Abandon(fmt::format("Thread {} of block {} of {} {}.", Text(index), Text(block_index_),
                        launch_.name, what));
  }

 private:
  Scheduler() {
    const stack_t stack{.ss_sp = signal_stack_.data(), .ss_size = signal_stack_.size()};
    ::sigaltstack(&stack, nullptr);
    struct sigaction action{};
    action.sa_sigaction = [](int signal, siginfo_t* info, void*) {
      Get().OnSignal(signal, info->si_addr);
    };
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER;
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
      ::sigaction(signal, &action, nullptr);
  }

  void OnSignal(int signal, const void* address) {
    if (current_ == nullptr) {
      std::raise(signal);
      return;
    }
    if (signal == SIGFPE) Fault("divided an integer by zero");
    if (signal == SIGABRT) Fault("failed an assertion or aborted. The case's log has the details");
    if (signal == SIGILL) Fault("ran an illegal instruction");
    if (current_->Overflowed(address)) {
      Fault("overflowed its stack. Keep a thread's local memory under 512 KiB");
    }
    Fault(fmt::format(
        "made an illegal memory access at {}. Check its indices and the launch's size", address));
  }

  [[noreturn]] void Abandon(std::string fault) {
    fault_ = std::move(fault);
    std::exchange(current_, nullptr)->SwitchTo(host_);
    std::abort();
  }

  void RequireKernel() {
    if (current_ == nullptr) Fault("called a function that only a kernel's threads may call");
  }

  void BeginBlock() {
    Store(launch_.module->block_index, block_index_);
    block_.Begin(threads_);
    started_ = 0;
    next_index_ = {};
  }

  Fiber& IdleFiber() {
    if (idle_.empty()) return fibers_.emplace_back([] { Get().Work(); });
    Fiber& fiber = *idle_.back();
    idle_.pop_back();
    return fiber;
  }

  // What every fiber does: it runs new threads for as long as no older one can go on.
  [[noreturn]] void Work() {
    while (true) {
      try {
        do {
          thread_ = started_++;
          Store(launch_.module->thread_index, next_index_);
          Advance(next_index_, launch_.block);
          launch_.body(launch_.arguments);
          block_.Exit(thread_);
          *launch_.module->idle_polls = 0;
        } while (started_ < threads_ && !block_.has_ready());
      } catch (const std::exception& error) {
        Fault(fmt::format("threw an exception: {}", error.what()));
      }
      if (block_.finished() && Advance(block_index_, launch_.grid)) {
        BeginBlock();
        continue;
      }
      idle_.push_back(current_);
      if (block_.finished()) {
        std::exchange(current_, nullptr)->SwitchTo(host_);
      } else {
        Dispatch(/*prefer_new=*/false);
      }
    }
  }

  void Wait(bool prefer_new = false) {
    const unsigned thread = thread_;
    Extent index{};
    std::memcpy(&index, launch_.module->thread_index, sizeof index);
    waiting_[thread] = current_;
    Dispatch(prefer_new);
    thread_ = thread;
    Store(launch_.module->thread_index, index);
  }

  void Dispatch(bool prefer_new) {
    const bool start = started_ < threads_ && (prefer_new || !block_.has_ready());
    if (!start && !block_.has_ready()) block_.Converge();
    if (!start && !block_.has_ready()) {
      Abandon(
          fmt::format("The threads of block {} of {} can never proceed: {}. Make every live "
                      "lane of a mask reach the same call.",
                      Text(block_index_), launch_.name, block_.DescribeDeadlock()));
    }
    Fiber* next = start ? &IdleFiber() : waiting_[block_.TakeReady()];
    if (next != current_) std::exchange(current_, next)->SwitchTo(*next);
  }

  cpu::Launch launch_{};
  Block block_;
  Extent block_index_{};
  unsigned threads_ = 0;
  unsigned started_ = 0;
  Extent next_index_{};
  // The running thread's rank, and its fiber, which is null outside a kernel.
  unsigned thread_ = 0;
  Fiber* current_ = nullptr;
  Fiber host_;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;
  std::array<Fiber*, cpu::kMaxBlockThreads> waiting_{};
  std::string fault_;
  std::array<std::byte, 64 << 10> signal_stack_;
};

bool LaunchFromHostCode(const cpu::Launch& launch) {
  const std::string reason = BeyondLimits(launch);
  if (reason.empty()) RunGrid(launch);
  if (!reason.empty()) fmt::print(stderr, "{} was not launched: {}.\n", launch.name, reason);
  return reason.empty();
}

}  // namespace

std::string BeyondLimits(const cpu::Launch& launch) {
  const auto within = [](const Extent& e, const Extent& limit) {
    return e.x - 1 < limit.x && e.y - 1 < limit.y && e.z - 1 < limit.z;
  };
  const Extent& block = launch.block;
  if (!within(block, {1024, 1024, 64}) || block.x * block.y * block.z > cpu::kMaxBlockThreads) {
    return fmt::format("its block is {}, and CUDA allows 1 to 1024 threads, at most 64 in z",
                       Text(block));
  }
  if (!within(launch.grid, {0x7fffffff, 65535, 65535})) {
    return fmt::format("its grid is {}, and CUDA allows 1 to (2147483647, 65535, 65535)",
                       Text(launch.grid));
  }
  if (launch.shared_bytes <= cpu::kMaxSharedBytes) return "";
  return fmt::format("it asks for {} bytes of shared memory, and the device has {}",
                     launch.shared_bytes, cpu::kMaxSharedBytes);
}

void RunGrid(const cpu::Launch& launch) { Scheduler::Get().Run(launch); }

void ThrowIfFaulted() { Scheduler::Get().ThrowIfFaulted(); }

const cpu::Machine& TheMachine() {
  static constexpr cpu::Machine kMachine{
      .launch = LaunchFromHostCode,
      .barrier = [](bool vote, cpu::Site site) { return Scheduler::Get().Barrier(vote, site); },
      .exchange = [](cpu::Exchange& exchange) { Scheduler::Get().Exchange(exchange); },
      .converge = [](cpu::Site site) { return Scheduler::Get().Converge(site); },
      .yield = [] { Scheduler::Get().Yield(); },
      .fault =
          [](const char* what, cpu::Site site) {
            Scheduler::Get().Fault(fmt::format("{} at {}", what, Describe(site)));
          },
      .memory_bytes = MemoryBytes,
      .available_bytes = AvailableBytes,
      .l2_bytes = L2Bytes,
  };
  return kMachine;
}

}  // namespace gpubench::worker
