#include "server/measure/sampler.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "proto/common/words.h"
#include "server/common/types.h"
#include "server/measure/metrics.h"
#include "server/measure/record.h"

namespace gpubench::measure {
namespace {

// A warm sample is about this long, so that the cost of starting its graph hardly counts.
constexpr Seconds kWarmSample(1e-3);
constexpr double kMaxLaunches = 1024;
// Short turns let both sides see the same moments of a disturbance.
constexpr std::uint32_t kMaxTurns = 20;
// A change of process and a lead-in cost about this much, so a small budget gets fewer such turns.
constexpr Seconds kLedInTurn(0.8e-3);
constexpr std::uint32_t kMinTurns = 5;
// The most samples in a round: for each second of budget, and in all. More would only delay a
// precise case's stop.
constexpr double kSamplesPerSecond = 100;
constexpr double kMaxSamples = 1000;
// A round that costs seconds of imports is as long as so many others, after one to warm up.
constexpr int kPartsOfLongRound = 5;
// Up to here, new buffers for each round are cheap. They even out where in memory a buffer lies.
constexpr std::uint64_t kCheapBytes = std::uint64_t{256} << 20;

std::uint32_t IndexIn(const CaseStates& loaded, const CaseState* state) {
  return std::ranges::find(loaded, state) - loaded.begin();
}

// A warm sample would repeat its launch.
v1::Mode ModeOf(const CaseState& state, const v1::RunConfig& config) {
  return state.scrutiny.needs_fresh_values ? v1::MODE_COLD : config.mode();
}

// A trial of one program, outside any round.
struct Trial {
  Seconds launch;
  // Of a sample, with its flush and its restoring.
  Seconds cost;
  bool printed = false;
};

Trial Try(GroupWorkers& workers, std::uint32_t program, std::uint32_t samples,
          std::uint32_t launches, std::optional<std::uint64_t> seed = std::nullopt) {
  wire::SampleRequest request;
  request.set_mode(ModeOf(workers.Loaded(program), workers.settings().config));
  wire::SampleRequest::Turn& turn = *request.add_turns();
  if (seed) turn.set_seed(*seed);
  turn.set_renewal(workers.Loaded(program).scrutiny.renewal);
  turn.set_program(program);
  turn.set_samples(samples);
  turn.set_launches(launches);
  Trial trial;
  workers.Ready(program);
  const auto start = workers.settings().now();
  const wire::SampleReply reply = workers.Sample(request, &trial.printed);
  trial.cost = (workers.settings().now() - start) / samples;
  trial.launch = Seconds(std::ranges::min(reply.turns().at(0).seconds()));
  return trial;
}

}  // namespace

Sampler::Sampler(GroupWorkers& workers, TimedChecks& checks)
    : workers_(workers),
      checks_(checks),
      config_(workers.settings().config),
      traits_(workers.context().traits()),
      calibration_(workers.lease().Calibration()),
      random_(~config_.seed() ^ std::hash<std::string>()(workers.group().name)) {
  std::set<const CaseState*> taken;
  for (const v1::Side side : {v1::SIDE_CURRENT, v1::SIDE_BASELINE}) {
    for (CaseState* state : LiveOn(side, workers.cases())) {
      if (!state->timed() || taken.contains(state)) continue;
      CaseState* baseline =
          side == v1::SIDE_CURRENT ? BaselineOf(*state, workers.cases()) : nullptr;
      CaseStates& sides = pairs_.emplace_back(Pair{state});
      if (baseline != nullptr && baseline->timed() &&
          baseline->plan.program.timer() == state->plan.program.timer()) {
        taken.insert(sides.emplace_back(baseline));
      }
    }
  }
}

Processes Sampler::ProcessesOf(const Pair& pair) const {
  if (workers_.SessionOf(*pair.front()) != workers_.SessionOf(*pair.back()))
    return Processes::kOneForEach;
  return traits_.restarts_each_round ? Processes::kNewEachRound : Processes::kOneForBoth;
}

bool Sampler::AreForks(const Pair& pair) const {
  return std::ranges::all_of(pair, [&](const CaseState* side) {
    return workers_.lease().IsFork(workers_.SessionOf(*side)->name());
  });
}

bool Sampler::IsTimedOnHost(const Pair& pair) const {
  return workers_.context().IsTimedOnHost(pair[0]->plan);
}

void Sampler::WarmUp(const CaseStates& cases, Purpose purpose) {
  // Each of those rounds warms its own processes up.
  if (HasNewProcessesEachRound(purpose)) return;
  if (purpose == Purpose::kConfirmInNewWorker) workers_.EndNativeWorker();
  workers_.Load(cases, Buffers::kKept);
  for (const Pair& pair : pairs_) {
    if (IndexIn(cases, pair[0]) < cases.size()) work_[pair[0]] = Size(pair, cases);
  }
  if (traits_.has_clock_ramp) workers_.Sample(Schedule(cases));
}

Sampler::Work Sampler::Size(const Pair& pair, const CaseStates& loaded) {
  const Seconds round_share = Seconds(config_.max_seconds()) / traits_.rounds_in_budget;
  Work work;
  if (pair[0]->scrutiny.needs_fresh_values) {
    Seconds cost{};
    for (const CaseState* side : pair)
      cost += Try(workers_, IndexIn(loaded, side), 1, 1, checks_.NewSeed()).cost;
    work.turns = static_cast<std::uint32_t>(std::clamp<double>(round_share / cost, 1, kMaxTurns));
    return work;
  }
  Seconds slowest{};
  for (const CaseState* side : pair) {
    const Trial first = Try(workers_, IndexIn(loaded, side), 1, 1);
    slowest = std::max(slowest, first.launch);
  }
  // The kernel timer has no cost to spread, and would count the gaps between launches.
  if (config_.mode() == v1::MODE_WARM && pair[0]->plan.program.timer() != v1::TIMER_KERNEL) {
    // A power of two, so that separate runs of one kernel mostly agree on it.
    const double launches = kWarmSample / std::max(slowest, Seconds(1e-9));
    work.launches =
        std::bit_floor(static_cast<std::uint32_t>(std::clamp(launches, 1.0, kMaxLaunches)));
  }
  // An interpreter's first call after another process's turn is slow.
  work.leads_in = pair[0]->plan.Is<PythonKind>() && IsTimedOnHost(pair);
  Seconds cost{};
  for (CaseState* side : pair) {
    const Trial trial =
        Try(workers_, IndexIn(loaded, side), slowest > round_share / 4 ? 1 : 4, work.launches);
    cost += trial.cost;
    work.leads_in &= trial.launch * work.launches < kShortSample;
    const auto kind = v1::Warning::KIND_PRINTS;
    if (trial.printed &&
        std::ranges::count(side->result.warnings(), kind, &v1::Warning::kind) == 0) {
      Warn(side->result, kind,
           "It prints while it is timed, and the time includes that. Remove the printing.");
    }
  }
  const double most =
      std::clamp(kSamplesPerSecond * config_.max_seconds(), kSamplesPerSecond, kMaxSamples);
  double wanted = std::clamp(round_share / cost, 1.0, most);
  for (const CaseState* side : pair) {
    wanted = std::max(wanted, static_cast<double>(side->scrutiny.least_samples));
    // An untimed call could be the slow one.
    work.leads_in &= !side->counts_tail();
  }
  const auto samples = static_cast<std::uint32_t>(wanted);
  const double affordable = work.leads_in ? round_share / (kLedInTurn * pair.size()) : kMaxTurns;
  const auto turns =
      static_cast<std::uint32_t>(std::clamp<double>(affordable, kMinTurns, kMaxTurns));
  work.samples_per_turn = (samples + turns - 1) / turns;
  work.turns = samples / work.samples_per_turn;
  return work;
}

wire::SampleRequest Sampler::Schedule(const CaseStates& loaded) {
  wire::SampleRequest request;
  request.set_mode(ModeOf(*loaded.at(0), config_));
  // In each pass the pairs come in random order, and so do a pair's two sides, back to back.
  for (std::uint32_t pass = 0; pass < kMaxTurns; ++pass) {
    std::vector<Pair> order = pairs_;
    std::ranges::shuffle(order, random_);
    for (Pair& pair : order) {
      const Work& work = work_[pair[0]];
      // A pair with fewer turns has them spread evenly over the passes, the last one included.
      if ((pass + 1) * work.turns / kMaxTurns == pass * work.turns / kMaxTurns) continue;
      std::ranges::shuffle(pair, random_);
      AddTurns(pair, work, loaded, pass + 1 == kMaxTurns, request);
    }
  }
  workers_.Arrange(request);
  return request;
}

void Sampler::AddTurns(const Pair& pair, const Work& work, const CaseStates& loaded,
                       bool is_last_pass, wire::SampleRequest& request) {
  const bool is_fresh = pair[0]->scrutiny.needs_fresh_values;
  const std::uint64_t seed = is_fresh ? checks_.NewSeed() : 0;
  // With a fixed number, every other call could be slow and never be counted.
  const std::uint32_t lead_in = work.leads_in ? 1 + random_() % 2 : 0;
  for (const CaseState* side : pair) {
    if (IndexIn(loaded, side) == loaded.size()) continue;
    wire::SampleRequest::Turn turn;
    turn.set_program(IndexIn(loaded, side));
    turn.set_launches(work.launches);
    turn.set_renewal(side->scrutiny.renewal);
    wire::SampleRequest::Turn& timed = *request.add_turns() = turn;
    timed.set_samples(work.samples_per_turn);
    timed.set_lead_in(lead_in);
    if (is_fresh) timed.set_seed(seed);
    // Signals always come from the seeded inputs.
    if (is_last_pass) AskForSignalOutputs(*side, workers_.group(), is_fresh ? turn : timed);
    if (turn.reduce_size() > 0) *request.add_turns() = turn;
  }
}

void Sampler::TakeRound(const CaseStates& cases, Purpose purpose) {
  const bool follows_failure = std::exchange(is_in_round_, true);
  const bool is_long = HasNewProcessesEachRound(purpose);
  checks_.PrepareRound(cases);
  if (traits_.restarts_each_round) workers_.EndNativeWorker();
  if (is_long) {
    const auto heap_layout = static_cast<std::uint32_t>(random_());
    for (CaseState* state : cases) {
      state->heap_layout = heap_layout;
      if (purpose == Purpose::kConfirmInManyProcesses) workers_.SessionOf(*state)->AvoidForks();
      workers_.EndWorkerOf(*state);
    }
  }
  std::uint64_t bytes = 0;
  for (const wire::Buffer& buffer : workers_.group().buffers) bytes += BytesOf(buffer);
  workers_.Load(cases, bytes <= kCheapBytes ? Buffers::kFresh : Buffers::kKept);
  // A new worker first takes a round that is discarded. A failure leaves such a worker too.
  if (is_long || follows_failure) workers_.Sample(Schedule(cases));
  wire::SampleRequest request = Schedule(cases);
  for (int part = 1; HasLongRounds(purpose) && part < kPartsOfLongRound; ++part)
    request.MergeFrom(Schedule(cases));
  workers_.Arrange(request);
  checks_.AddTo(request);
  const std::optional<wire::SampleReply> reply = checks_.Take(request);
  if (!reply) throw StartAgain();
  RecordRound(request, *reply, cases, workers_.group(), calibration_);
  // A new start during a confirmation would forget the change that is being confirmed.
  if (purpose == Purpose::kFirst) {
    for (CaseState* state : cases) LookForTail(*state, workers_.cases());
  }
  is_in_round_ = false;
}

Readings Sampler::Read(const Pair& pair) const {
  const Seconds floor = TimeFloor(workers_.lease().device(), calibration_);
  Readings::Reading time{.current = TimeMetric(*pair[0], floor)};
  if (pair.size() == 2) time.baseline = TimeMetric(*pair[1], floor);
  return {{std::move(time)}};
}

}  // namespace gpubench::measure
