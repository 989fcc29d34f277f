#include "server/measure/group_workers.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "server/measure/kinds/kind.h"

namespace gpubench::measure {

GroupWorkers::GroupWorkers(const GroupContext& context) : context_(context) {
  sessions_.push_back(kCompiled.new_session(context_, {}));
  std::set<std::string> needed = {""};
  for (const CaseState& state : cases()) {
    if (!state.live() || SessionOf(state) != nullptr) continue;
    needed.insert(
        sessions_.emplace_back(KindOf(state.plan).new_session(context_, state.plan))->name());
  }
  // The workers of earlier groups stay for later ones while there is room.
  std::vector<std::string> idle = lease().Workers();
  std::erase_if(idle, [&](const std::string& name) { return needed.contains(name); });
  for (; !idle.empty() && idle.size() + needed.size() > kMaxInterpreters + 1; idle.pop_back())
    lease().EndWorker(idle.back());
}

WorkerSession* GroupWorkers::SessionOf(const CaseState& state) const {
  const auto found =
      std::ranges::find_if(sessions_, [&](const auto& s) { return s->Serves(state.plan); });
  return found == sessions_.end() ? nullptr : found->get();
}

void GroupWorkers::Load(const CaseStates& programs, Buffers buffers) {
  places_.assign(programs.size(), {});
  for (const std::unique_ptr<WorkerSession>& session : sessions_) {
    CaseStates own = programs;
    std::erase_if(own, [&](const CaseState* state) { return !session->Serves(state->plan); });
    if (own.empty()) continue;
    const std::vector<std::uint32_t> indices = session->Assign(own, buffers);
    for (std::size_t i = 0, next = 0; i < programs.size(); ++i) {
      if (session->Serves(programs[i]->plan))
        places_[i] = {programs[i], session.get(), indices[next++]};
    }
  }
  if (OneAtATime()) return;
  for (const Place& place : places_) place.session->Ready();
}

void GroupWorkers::Ready(std::uint32_t program) { places_.at(program).session->Ready(); }

bool GroupWorkers::SharesWorker(std::uint32_t program) const {
  return std::ranges::count(places_, places_.at(program).session, &Place::session) > 1;
}

ReferenceTransfer& GroupWorkers::TransferOf(std::uint32_t slot) {
  return transfers_.try_emplace(slot, context_, slot).first->second;
}

void GroupWorkers::SupplyFor(const wire::CheckRequest& request, WorkerSession& session) {
  if (request.compare_size() > 0 || request.judge().has_reference())
    TransferOf(request.slot()).Supply(session);
}

void GroupWorkers::DropKept(std::uint32_t slot) {
  for (const std::unique_ptr<WorkerSession>& session : sessions_) TransferOf(slot).Drop(*session);
}

void GroupWorkers::End(WorkerSession& session) {
  for (auto& [slot, transfer] : transfers_) transfer.CollectFrom(session);
  session.EndWorker();
}

wire::CheckReply GroupWorkers::Check(wire::CheckRequest request, bool keeps) {
  const Place& place = places_.at(request.program());
  WorkerSession& session = *place.session;
  session.Ready();
  if (!keeps) SupplyFor(request, session);
  request.set_program(place.index);
  wire::Request asked;
  *asked.mutable_check() = request;
  const pool::Outcome outcome = session.Ask(std::move(asked));
  place.state->Log(outcome.log);
  if (keeps) TransferOf(request.slot()).Accept(session, request, outcome.reply.check());
  // Its worker will be gone by the time that another one compares.
  if (keeps && OneAtATime() && sessions_.size() > 1)
    TransferOf(request.slot()).CollectFrom(session);
  return outcome.reply.check();
}

std::string GroupWorkers::Watch(wire::WatchRequest request) {
  const Place& place = places_.at(request.program());
  place.session->Ready();
  request.set_program(place.index);
  wire::Request asked;
  *asked.mutable_watch() = std::move(request);
  return place.session->Ask(std::move(asked)).reply.watch().late_output();
}

void GroupWorkers::Arrange(wire::SampleRequest& request) const {
  if (!OneAtATime()) return;
  std::map<const WorkerSession*, std::size_t> ranks;
  for (const auto& turn : request.turns())
    ranks.emplace(places_[turn.program()].session, ranks.size());
  auto& turns = *request.mutable_turns();
  std::stable_sort(turns.pointer_begin(), turns.pointer_end(), [&](const auto* a, const auto* b) {
    return ranks[places_[a->program()].session] < ranks[places_[b->program()].session];
  });
}

wire::SampleReply GroupWorkers::Sample(const wire::SampleRequest& request, bool* printed) {
  wire::SampleReply reply;
  std::optional<std::uint32_t> core;
  for (auto turn = request.turns().begin(); turn != request.turns().end();) {
    WorkerSession& session = *places_.at(turn->program()).session;
    wire::Request part;
    part.mutable_sample()->set_mode(request.mode());
    if (core) part.mutable_sample()->set_core(*core);
    for (; turn != request.turns().end() && places_.at(turn->program()).session == &session; ++turn)
      (*part.mutable_sample()->add_turns() = *turn).set_program(places_[turn->program()].index);
    session.Ready();
    for (const auto& own : part.sample().turns()) SupplyFor(own.check().request(), session);
    const pool::Outcome outcome = session.Ask(std::move(part));
    if (printed != nullptr) *printed |= !outcome.log.empty();
    core = outcome.reply.sample().core();
    reply.mutable_turns()->MergeFrom(outcome.reply.sample().turns());
    AddState(outcome.reply.sample().state(), *reply.mutable_state());
  }
  return reply;
}

void GroupWorkers::AddState(const wire::DeviceState& seen, wire::DeviceState& all) const {
  for (const std::string& reason : seen.throttle_reasons()) {
    if (std::ranges::count(all.throttle_reasons(), reason) == 0) all.add_throttle_reasons(reason);
  }
  if (!seen.has_other_processes()) return;
  all.set_other_processes(std::max(all.other_processes(), seen.other_processes()));
}

pool::Outcome GroupWorkers::Examine(const CaseStates& programs, wire::ExamineRequest request,
                                    Seconds patience) {
  // A GPU in exclusive mode takes one process at a time.
  sessions_.front()->EndWorker();
  pool::Call call{.read = settings().read, .patience = patience};
  SessionOf(*programs.at(0))->PrepareForTool(*programs[0], request, call);
  for (CaseState* state : programs)
    *request.add_loads() = SessionOf(*state)->LoadOf({state}, {state}, call);
  *call.request.mutable_examine() = std::move(request);
  return lease().Ask(std::move(call));
}

void GroupWorkers::Clear() {
  for (const std::unique_ptr<WorkerSession>& session : sessions_) session->Clear();
}

}  // namespace gpubench::measure
