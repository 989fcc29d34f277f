#include "server/worker/cpu/fiber.h"

#include "proto/common/error.h"

namespace gpubench::worker {

namespace context = boost::context::detail;

Fiber::Fiber(void (*main)()) : stack_(Pages::Map(kStackBytes)), main_(main) {
  if (!stack_) throw SystemError("Cannot allocate a thread's stack");
  // Stacks that all began at a page's end would compete for a few sets of the cache.
  static std::size_t made = 0;
  const std::size_t size = kStackBytes - made++ % 48 * 64;
  context_ = context::make_fcontext(stack_->data() + size, size, &Start);
}

void Fiber::Start(context::transfer_t from) {
  auto* previous = static_cast<Fiber*>(from.data);
  previous->context_ = from.fctx;
  previous->next_->main_();
}

void Fiber::SwitchTo(Fiber& next) {
  next_ = &next;
  const context::transfer_t from = context::jump_fcontext(next.context_, this);
  static_cast<Fiber*>(from.data)->context_ = from.fctx;
}

bool Fiber::Overflowed(const void* address) const {
  return stack_ && stack_->address() - reinterpret_cast<Address>(address) <= Pages::kFenceBytes;
}

}  // namespace gpubench::worker
