// Programs of the `python` kind.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/worker/python/heap_layout.h"
#include "server/worker/python/host.h"

namespace gpubench::worker::python {

// The device runs and times it like any other program. After Run(), the outputs that the function
// has returned are in their buffers.
class Function final : public Program {
 public:
  // `host` and `device` must outlive it.
  Function(const Host& host, Device& device, wire::Program spec, const Bindings& bindings);
  ~Function() override;

  void SetSymbol(int /*index*/, std::span<const std::byte> /*value*/) override {}
  void Setup(std::uint64_t seed) override;
  void Run() override;
  void RunObserved(const std::function<void(bool is_running)>& observe) override;
  Sample Time(v1::Mode mode, std::uint32_t launches) override;

  // As Setup(), but an nn.Module stays, and with `in_place` so do the arguments if they can. True
  // if the next call may have one-off work to do.
  bool Renew(std::uint64_t seed, bool in_place);
  // Does the work of Renew() for the last seed, in a way that the function cannot notice.
  void Rehearse() const;
  // Whether its setup has ever made other arrays than the first time.
  bool has_new_arguments() const { return has_new_arguments_; }
  // Overwrites the memory in which the next call is likely to make its result.
  void Scribble() const;
  // After Time(), delivers the outputs as Run() does.
  void Collect();
  // Runs it, and gives the name of an output that changes during `wait`; empty if none does.
  std::string Watch(const std::function<void()>& wait);
  // The arrays that its setup has made, and that the call only reads.
  std::vector<wire::View> Inputs() const;

  // Makes the next Run() find out how much the call allocates.
  void Weigh() { next_call_.emplace().set_weigh(true); }
  const wire::FirstCall& first_call() const { return first_call_; }

  // Of the last Run() or Collect(). They last until the next call.
  const std::vector<wire::View>& leaves() const { return leaves_; }

  // What the suite's `check` finds wrong with the last Run(), which may be nothing. Empty if it
  // cannot tell without a reference.
  std::optional<std::string> Judge(const wire::HostRequest::Judge& judge) const;

 private:
  wire::HostReply Ask(wire::HostRequest request) const;
  void Call();
  void Deliver(const wire::View& output) const;

  const Host& host_;
  Device& device_;
  const wire::Program spec_;
  const int number_;
  std::vector<wire::View> buffers_;
  // What the device's next setup is to ask, and what its next call is to ask in place of calling.
  wire::HostRequest next_setup_;
  std::optional<wire::HostRequest> next_call_;
  bool was_rebound_ = false;
  bool has_new_arguments_ = false;
  bool restores_ = false;
  wire::FirstCall first_call_;
  std::vector<wire::View> leaves_;
  // For what its modules allocate at their import, what its setup and first calls do, and what its
  // timed calls do.
  HeapLayout imports_layout_;
  std::optional<HeapLayout> calls_layout_;
  std::optional<HeapLayout> samples_layout_;
  std::unique_ptr<Program> timed_;
};

// Copies a view's elements to the device, and waits until that is done.
void Store(const wire::View& view, Address to, Device& device);

}  // namespace gpubench::worker::python
