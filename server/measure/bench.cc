#include "server/measure/bench.h"

#include <algorithm>
#include <map>
#include <set>

namespace gpubench::measure {

Bench::Bench(const Stage& stage) : stage_(stage), courier_(stage) {
  stations_.emplace_back(stage_, nullptr);
  std::set<std::string> needed = {""};
  for (const Contestant& contestant : field()) {
    const Interpreter* python = contestant.plan.interpreter.get();
    if (python != nullptr && needed.insert(python->name).second)
      stations_.emplace_back(stage_, python);
  }
  // Those of earlier groups stay for later ones while there is room.
  std::vector<std::string> idle = lease().Workers();
  std::erase_if(idle, [&](const std::string& name) { return needed.contains(name); });
  for (; !idle.empty() && idle.size() + needed.size() > kMaxInterpreters + 1; idle.pop_back())
    lease().EndWorker(idle.back());
}

Station& Bench::StationOf(const Contestant& contestant) {
  return *std::ranges::find_if(stations_, [&](const Station& s) { return s.Serves(contestant); });
}

void Bench::Load(const Contestants& programs, Buffers buffers) {
  places_.assign(programs.size(), {});
  for (Station& station : stations_) {
    Contestants own = programs;
    std::erase_if(own, [&](const Contestant* contestant) { return !station.Serves(*contestant); });
    if (own.empty()) continue;
    const std::vector<std::uint32_t> indices = station.Assign(own, buffers);
    for (std::size_t i = 0, next = 0; i < programs.size(); ++i) {
      if (station.Serves(*programs[i])) places_[i] = {programs[i], &station, indices[next++]};
    }
  }
  if (OneAtATime()) return;
  for (const Place& place : places_) place.station->Ready();
}

void Bench::Ready(std::uint32_t program) { places_.at(program).station->Ready(); }

wire::CheckReply Bench::Check(wire::CheckRequest request) {
  const Place& place = places_.at(request.program());
  Station& station = *place.station;
  station.Ready();
  const bool keeps = request.keep_size() > 0 || request.keep_leaves();
  if (!keeps && (request.compare_size() > 0 || request.judge().has_reference()))
    courier_.Supply(station);
  request.set_program(place.index);
  wire::Request asked;
  *asked.mutable_check() = request;
  const pool::Outcome outcome = station.Ask(std::move(asked));
  place.contestant->Log(outcome.log);
  if (keeps) courier_.Accept(station, request, outcome.reply.check());
  // Its worker will be gone by the time that another one compares.
  if (keeps && OneAtATime() && stations_.size() > 1) courier_.Collect();
  return outcome.reply.check();
}

void Bench::Arrange(wire::SampleRequest& request) const {
  if (!OneAtATime()) return;
  std::map<const Station*, std::size_t> ranks;
  for (const auto& turn : request.turns())
    ranks.emplace(places_[turn.program()].station, ranks.size());
  auto& turns = *request.mutable_turns();
  std::stable_sort(turns.pointer_begin(), turns.pointer_end(), [&](const auto* a, const auto* b) {
    return ranks[places_[a->program()].station] < ranks[places_[b->program()].station];
  });
}

wire::SampleReply Bench::Sample(const wire::SampleRequest& request, bool* printed) {
  wire::SampleReply reply;
  for (auto turn = request.turns().begin(); turn != request.turns().end();) {
    Station& station = *places_.at(turn->program()).station;
    wire::Request part;
    part.mutable_sample()->set_mode(request.mode());
    for (; turn != request.turns().end() && places_.at(turn->program()).station == &station; ++turn)
      (*part.mutable_sample()->add_turns() = *turn).set_program(places_[turn->program()].index);
    station.Ready();
    const pool::Outcome outcome = station.Ask(std::move(part));
    if (printed != nullptr) *printed |= !outcome.log.empty();
    reply.mutable_turns()->MergeFrom(outcome.reply.sample().turns());
    AddState(outcome.reply.sample().state(), *reply.mutable_state());
  }
  return reply;
}

void Bench::AddState(const wire::DeviceState& seen, wire::DeviceState& all) const {
  for (const std::string& reason : seen.throttle_reasons()) {
    if (std::ranges::count(all.throttle_reasons(), reason) == 0) all.add_throttle_reasons(reason);
  }
  if (!seen.has_other_processes()) return;
  all.set_other_processes(std::max(all.other_processes(), seen.other_processes()));
}

pool::Outcome Bench::Examine(const Contestants& programs, wire::ExamineRequest request,
                             Seconds patience) {
  // A GPU in exclusive mode takes one process at a time.
  EndNativeWorker();
  pool::Call call{.read = settings().read, .patience = patience};
  for (Contestant* contestant : programs)
    *request.add_loads() = LoadOf(stage_, {contestant}, NeededBuffers(group(), {contestant}), call);
  *call.request.mutable_examine() = std::move(request);
  return lease().Ask(std::move(call));
}

void Bench::Clear() {
  for (Station& station : stations_) station.Clear();
}

}  // namespace gpubench::measure
