// Stacks that take turns on one thread of the system.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <memory>

#include "server/worker/cpu/pages.h"

namespace gpubench::worker {

// A place at which execution can go on. Unlike boost::context::fiber it is never unwound, since a
// fault abandons it in the middle of a user's code.
class Fiber {
 public:
  // CUDA's limit on a thread's local memory, and room for printf.
  static constexpr std::size_t kStackBytes = (512 + 128) << 10;

  // Stands for whoever switches away from it.
  Fiber() = default;
  // Starts in `main`, which must never return.
  explicit Fiber(void (*main)());

  // Suspends the caller in this object, until something switches back to it.
  void SwitchTo(Fiber& next);
  // Whether `address` is just beyond the end of this stack.
  bool Overflowed(const void* address) const;

 private:
  static void Start(boost::context::detail::transfer_t from);

  std::unique_ptr<Pages> stack_;
  boost::context::detail::fcontext_t context_ = nullptr;
  void (*main_)() = nullptr;
  Fiber* next_ = nullptr;
};

}  // namespace gpubench::worker
