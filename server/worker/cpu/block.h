// Who in a block waits for whom.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "server/worker/runtime/machine.h"

namespace gpubench::worker {

// "file:line".
std::string Describe(cpu::Site site);

// The barrier, the warps' collectives and the queue of threads that may go on. Threads are named by
// their rank. One that arrives somewhere waits until TakeReady() gives it back.
class Block {
 public:
  // Starts a block, once all threads of the one before have exited.
  void Begin(unsigned threads);

  // False if other threads wait at another barrier, which is at barrier_site().
  bool ArriveAtBarrier(unsigned thread, bool vote, cpu::Site site);
  void ArriveAtExchange(unsigned thread, cpu::Exchange& exchange);
  // `lanes` gets the result of __activemask().
  void ArriveToConverge(unsigned thread, cpu::Site site, unsigned& lanes);
  // Waits only for its turn.
  void MakeReady(unsigned thread) { ready_[tail_++ % ready_.size()] = thread; }
  // From here on, the thread counts as having arrived wherever others wait for it.
  void Exit(unsigned thread) {
    Warp& warp = warps_[thread / cpu::kWarpSize];
    warp.live &= ~(1U << thread % cpu::kWarpSize);
    --live_;
    if (warp.exchanging != 0 || at_barrier_ != 0) ReleaseAfterExit(thread / cpu::kWarpSize);
  }
  // Releases the threads that wait to converge. Call it when no others can join them.
  void Converge();

  bool finished() const { return live_ == 0; }
  bool has_ready() const { return head_ != tail_; }
  unsigned TakeReady() { return ready_[head_++ % ready_.size()]; }
  cpu::Site barrier_site() const { return barrier_site_; }
  // Of the barrier that was last released.
  cpu::Votes votes() const { return votes_; }
  // Who waits where, for a block in which nobody can go on.
  std::string DescribeDeadlock() const;

 private:
  struct Warp {
    // Sets of lanes.
    unsigned live = 0;
    unsigned exchanging = 0;
    unsigned converging = 0;
    std::array<cpu::Exchange*, cpu::kWarpSize> exchanges{};
    std::array<cpu::Site, cpu::kWarpSize> sites{};
    std::array<unsigned*, cpu::kWarpSize> active{};
  };

  void TryBarrier();
  void TryExchange(unsigned index, unsigned lane);
  void ReleaseAfterExit(unsigned index);

  std::array<Warp, cpu::kMaxBlockThreads / cpu::kWarpSize> warps_;
  unsigned warp_count_ = 0;
  unsigned live_ = 0;
  std::array<std::uint16_t, cpu::kMaxBlockThreads> ready_{};
  unsigned head_ = 0;
  unsigned tail_ = 0;
  std::array<std::uint16_t, cpu::kMaxBlockThreads> barrier_{};
  unsigned at_barrier_ = 0;
  unsigned yes_ = 0;
  cpu::Site barrier_site_{};
  cpu::Votes votes_{};
};

}  // namespace gpubench::worker
