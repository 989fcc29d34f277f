#include "server/measure/worker_session.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "server/common/types.h"
#include "server/measure/blame.h"

namespace gpubench::measure {

wire::LoadRequest WorkerSession::LoadOf(const CaseStates& programs, const CaseStates& users,
                                        pool::Call& call) const {
  wire::LoadRequest load;
  load.set_device(context_.lease.device().id());
  load.set_seed(context_.settings.config.seed());
  // A buffer that is not needed keeps its index, and has no elements.
  for (std::size_t i = 0; i < context_.group.buffers.size(); ++i)
    load.add_buffers()->set_role(wire::Buffer::ROLE_SCRATCH);
  for (const CaseState* user : users) {
    for (const std::uint32_t index : user->plan.program.buffers())
      *load.mutable_buffers(static_cast<int>(index)) = context_.group.buffers[index];
  }
  for (const wire::Buffer& buffer : load.buffers()) {
    if (buffer.init().has_data()) call.digests.push_back(buffer.init().data().digest());
  }
  for (const CaseState* state : programs) {
    wire::Program& program = *load.add_programs() = state->plan.program;
    if (program.timer() == v1::TIMER_KERNEL) program.set_toolkit(context_.settings.toolkit);
    Complete(*state, program, call);
  }
  return load;
}

std::vector<std::uint32_t> WorkerSession::Assign(const CaseStates& programs, Buffers buffers) {
  std::vector<std::uint32_t> indices(programs.size());
  std::ranges::transform(programs, indices.begin(), [&](const CaseState* state) {
    return std::ranges::find(assigned_, state) - assigned_.begin();
  });
  const std::set<std::uint32_t> distinct(indices.begin(), indices.end());
  if (KeepsWhatIsLoaded() && !is_reseeded_ && distinct.size() == indices.size() &&
      !distinct.contains(assigned_.size()) && std::ranges::all_of(assigned_, &CaseState::live)) {
    return indices;
  }
  assigned_ = programs;
  is_ready_ = false;
  wants_fresh_buffers_ |= buffers == Buffers::kFresh && !KeepsWhatIsLoaded();
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

bool WorkerSession::Lives() const {
  return std::ranges::count(context_.lease.Workers(), name_) > 0;
}

void WorkerSession::Forget() {
  is_ready_ = false;
  loaded_.clear();
  buffer_users_.reset();
  kept_versions_.clear();
}

int WorkerSession::kept_version(std::uint32_t slot) const {
  const auto found = kept_versions_.find(slot);
  return found != kept_versions_.end() && Lives() ? found->second : 0;
}

CaseStates WorkerSession::Live() const {
  CaseStates live;
  for (CaseState& state : context_.cases) {
    if (state.live() && Serves(state.plan)) live.push_back(&state);
  }
  return live;
}

void WorkerSession::Ready() {
  if (!Lives()) {
    Forget();
    Start(*assigned_.at(0));
  }
  if (!is_ready_) Load();
}

void WorkerSession::Load() {
  Unload();
  const bool keep = !std::exchange(wants_fresh_buffers_, false) && has_buffers();
  if (!keep) buffer_users_ = Live();
  pool::Call call{.read = context_.settings.read};
  *call.request.mutable_load() = LoadOf(assigned_, *buffer_users_, call);
  call.request.mutable_load()->set_keep_buffers(keep);
  loaded_ = assigned_;
  is_reseeded_ = false;
  const pool::Outcome outcome = Ask(std::move(call));
  if (loaded_.size() == 1) loaded_[0]->Log(outcome.log);

  CaseStates failed;
  for (std::size_t i = 0; i < loaded_.size(); ++i) {
    const wire::LoadReply::Loaded& loaded = outcome.reply.load().programs().at(static_cast<int>(i));
    if (!loaded.has_failure()) {
      Accept(loaded, *loaded_[i]);
    } else if (loaded_[i]->live()) {
      failed.emplace_back(loaded_[i])->End(loaded.failure());
    }
  }
  is_ready_ = failed.empty();
  if (is_ready_) return;
  // It may have tampered with its process.
  if (std::ranges::any_of(failed, [](const CaseState* c) {
        return c->result.status() == v1::CASE_STATUS_WRONG_RESULT;
      }))
    EndWorker();
  throw StartAgain(failed);
}

// Unloading is a request of its own, so that a program that dies in it is known by its old index.
void WorkerSession::Unload() {
  if (loaded_.empty()) return;
  pool::Call call{.read = context_.settings.read};
  *call.request.mutable_load() = LoadOf({}, *buffer_users_, call);
  call.request.mutable_load()->set_keep_buffers(true);
  Ask(std::move(call));
  loaded_.clear();
}

pool::Outcome WorkerSession::Ask(wire::Request request) {
  const std::uint64_t seed = context_.settings.config.seed();
  is_reseeded_ |= request.has_watch() || (request.has_check() && request.check().seed() != seed) ||
                  std::ranges::any_of(request.sample().turns(), [&](const auto& turn) {
                    return turn.has_seed() && turn.seed() != seed;
                  });
  return Ask(pool::Call{.request = std::move(request)});
}

void WorkerSession::EndWorker() {
  context_.lease.EndWorker(name_);
  assigned_.clear();
  Forget();
}

void WorkerSession::Clear() {
  pool::Call call{.worker = name_};
  call.request.mutable_load()->set_device(context_.lease.device().id());
  for (const CaseState* loaded : loaded_)
    call.program_patience.push_back(LimitOf(loaded->plan, call.request).seconds);
  if (!Lives() || !IsWorthKeeping() || !context_.lease.Ask(std::move(call)).ok()) EndWorker();
}

pool::Outcome WorkerSession::Ask(pool::Call call) {
  call.worker = name_;
  std::vector<TimeLimit> limits;
  for (const CaseState* loaded : loaded_)
    call.program_patience.push_back(
        limits.emplace_back(LimitOf(loaded->plan, call.request)).seconds);
  pool::Outcome outcome = context_.lease.Ask(std::move(call));
  if (!outcome.ok()) Blame(outcome, limits);
  return outcome;
}

void WorkerSession::Blame(const pool::Outcome& outcome, const std::vector<TimeLimit>& limits) {
  if (outcome.reply.failure().kind() == wire::Failure::KIND_NO_TIMER) {
    EndWorker();
    throw Error(Code::kFailedPrecondition, "{}", Abridge(outcome.reply.failure().message(), 1000));
  }
  if (outcome.running && *outcome.running < loaded_.size()) {
    const TimeLimit& limit = limits[*outcome.running];
    EndCulprit(*loaded_[*outcome.running], outcome,
               fmt::format("{} did not finish within {:g} s. If it needs longer, raise `{}`.",
                           limit.subject, limit.seconds.count(), limit.key));
    Abandon({loaded_[*outcome.running]});
  }
  if (outcome.reply.failure().kind() == wire::Failure::KIND_UNLAUNCHABLE) {
    SkipLargest(outcome.reply.failure());
  } else if (unexplained_++ > 0) {
    // A failure between cases may be harm that an earlier case did to the process. A second one, in
    // a new process, is the device's or the daemon's.
    throw Error(Code::kInternal, "While measuring {} on {}: {}", context_.group.name,
                context_.lease.device().id(), outcome.Describe());
  }
  Abandon({});
}

void WorkerSession::Abandon(CaseStates culprits) {
  EndWorker();
  // The probe that follows a lost worker takes this one's place.
  context_.lease.EndWorker("");
  throw StartAgain(std::move(culprits));
}

// The others may fit without the case that needs the most.
void WorkerSession::SkipLargest(const wire::Failure& failure) {
  const auto bytes_of = [&](const CaseState* state) {
    std::uint64_t bytes = 0;
    for (const std::uint32_t index : state->plan.program.buffers())
      bytes += BytesOf(context_.group.buffers[index]);
    return bytes;
  };
  const CaseStates live = Live();
  std::uint64_t most = 0;
  for (const CaseState* state : live) most = std::max(most, bytes_of(state));
  for (CaseState* state : live) {
    if (bytes_of(state) < most) continue;
    state->End(failure);
    state->result.set_lacked_memory(true);
  }
}

}  // namespace gpubench::measure
