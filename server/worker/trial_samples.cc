// The part of a Trial that takes samples, and checks what those calls have computed.

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "proto/common/error.h"
#include "server/common/types.h"
#include "server/worker/cores.h"
#include "server/worker/trial.h"

namespace gpubench::worker {
namespace {

void AddSample(const Sample& sample, std::uint32_t launches, wire::SampleReply::Turn& reply) {
  reply.add_seconds(sample.time.count() / launches);
  if (sample.clock_hz) reply.add_clock_hz(*sample.clock_hz);
  reply.set_includes_host(reply.includes_host() || sample.includes_host);
  for (const auto& [name, time] : sample.kernels)
    (*reply.mutable_kernel_seconds())[name] += time.count() / launches;
}

}  // namespace

void Trial::SpoilOutputs(const wire::TimedCheck& check) {
  for (const std::uint32_t index : check.poisoned())
    At(index).Reset(*prepared_, check.request().poison());
  for (const std::uint32_t index : check.scribbled()) At(index).Scribble();
  if (check.scribbles_result() && function_ != nullptr) function_->Scribble();
}

void Trial::CheckSample(const wire::TimedCheck& check, Kept& kept, wire::SampleReply::Turn& turn) {
  const auto start = std::chrono::steady_clock::now();
  if (function_ != nullptr) function_->Collect();
  CopyOut();
  wire::CheckReply& reply = *turn.add_checks();
  for (const std::uint32_t index : spec_.buffers()) reply.add_buffers()->set_buffer(index);
  OutputsWith(kept).Examine(check.request(), Outputs::Detail::kMismatches, reply);
  if (check.inspects() || !reply.complaint().empty() ||
      std::ranges::any_of(reply.buffers(), &wire::BufferReport::has_wrong)) {
    for (wire::BufferReport& report : *reply.mutable_buffers()) {
      if (!report.has_leaf()) Inspect(report.buffer(), report);
    }
  }
  turn.set_check_seconds(turn.check_seconds() +
                         Seconds(std::chrono::steady_clock::now() - start).count());
}

wire::SampleReply::Turn Trial::Sample(v1::Mode mode, const wire::SampleRequest::Turn& turn,
                                      std::uint64_t seed, Kept& kept) {
  const std::uint32_t launches = std::max(turn.launches(), 1U);
  for (const std::uint32_t index : spec_.buffers()) {
    if (launches == 1 || !IsRestored(At(index).spec())) continue;
    throw Failure(wire::Failure::KIND_UNSUPPORTED,
                  fmt::format("Warm mode cannot restore {} between the launches of one sample. Use "
                              "--mode cold.",
                              At(index).spec().name()));
  }
  // This comes first, so that it is no untimed look at the turn's own values.
  if (!has_run_) {
    Renew(seed, turn.renewal());
    Run();
  }
  wire::SampleReply::Turn reply;
  reply.set_was_rebound(Renew(turn.has_seed() ? turn.seed() : seed, turn.renewal()));
  reply.set_has_new_arguments(function_ != nullptr && function_->has_new_arguments());
  if (turn.rehearses()) Rehearse();
  // Or what this program leaves unwritten would hold the values of the one before it.
  for (const std::uint32_t index : turn.reduce()) At(index).Restore();

  bool was_preempted = false;
  const auto time = [&](bool is_checked) {
    while (true) {
      if (is_checked) SpoilOutputs(turn.check());
      Restore();
      const std::int64_t preemptions = Preemptions();
      worker::Sample sample = program_->Time(mode, launches);
      was_preempted = Preemptions() != preemptions;
      if (was_preempted) ClearOwnCore();
      if (!sample.is_discarded) return sample;
    }
  };
  for (std::uint32_t lead = 0; lead < turn.lead_in(); ++lead) time(false);
  for (std::uint32_t place = 0; place < turn.samples(); ++place) {
    const bool is_checked = std::ranges::count(turn.check().samples(), place) > 0;
    worker::Sample sample = time(is_checked);
    if (is_checked) CheckSample(turn.check(), kept, reply);
    for (int extra = 0; is_checked && turn.check().is_extra() && extra < 2; ++extra)
      sample = time(false);
    AddSample(sample, launches, reply);
    reply.add_was_preempted(was_preempted);
  }
  // What Python returns reaches the buffers only in an untimed run or a check.
  if (!turn.reduce().empty()) spec_.has_python() || turn.samples() == 0 ? Run() : CopyOut();
  for (const std::uint32_t index : turn.reduce()) *reply.add_reductions() = At(index).Reduce();
  return reply;
}

wire::WatchReply Trial::Watch(const wire::WatchRequest& request) {
  std::vector<Buffer*> outputs;
  for (const std::uint32_t index : spec_.buffers()) {
    if (IsOutput(At(index).spec())) outputs.push_back(&SeenAt(index));
  }
  const auto scribble = [&] { std::ranges::for_each(outputs, &Buffer::Scribble); };
  const auto wait = [&] { std::this_thread::sleep_for(Seconds(request.seconds())); };
  Renew(request.seed(), request.renewal());
  scribble();
  Restore();
  wire::WatchReply reply;
  if (function_ != nullptr) {
    reply.set_late_output(function_->Watch(wait));
    return reply;
  }
  program_->RunThen(scribble);
  wait();
  const auto late = std::ranges::find(outputs, false, &Buffer::IsScribble);
  if (late != outputs.end()) reply.set_late_output((*late)->spec().name());
  return reply;
}

}  // namespace gpubench::worker
