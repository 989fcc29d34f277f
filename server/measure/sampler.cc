#include "server/measure/sampler.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <set>

#include "proto/common/words.h"
#include "server/analysis/stopping.h"
#include "server/common/types.h"
#include "server/measure/metrics.h"
#include "server/measure/record.h"

namespace gpubench::measure {
namespace {

using Clock = std::chrono::steady_clock;

// A warm sample is about this long, so that the cost of starting its graph hardly counts.
constexpr Seconds kWarmSample(1e-3);
constexpr double kMaxLaunches = 1024;
// Short turns let both sides see the same moments of a disturbance.
constexpr std::uint32_t kMaxTurns = 20;
// In a round, for each second of budget and in all. More would only delay a precise case's stop.
constexpr double kSamplesPerSecond = 100;
constexpr double kMaxSamples = 1000;
// A round that costs seconds of imports is as long as so many others, after one to warm up.
constexpr int kPartsOfLongRound = 5;
// Up to here, new buffers for each round are cheap. They even out where in memory a buffer lies.
constexpr std::uint64_t kCheapBytes = std::uint64_t{256} << 20;

std::uint32_t IndexIn(const CaseStates& loaded, const CaseState* state) {
  return std::ranges::find(loaded, state) - loaded.begin();
}

analysis::Grounds GroundsOf(const Settings& settings) {
  const v1::RunConfig& config = settings.config;
  return {.paired = true,
          .threshold = config.has_threshold() ? std::optional(config.threshold()) : std::nullopt,
          .comparisons = settings.comparisons};
}

// A trial of one program, outside any round.
struct Trial {
  Seconds launch;
  // Of a sample, with its flush and its restoring.
  Seconds cost;
  bool printed = false;
};

Trial Try(GroupWorkers& workers, std::uint32_t program, std::uint32_t samples,
          std::uint32_t launches) {
  wire::SampleRequest request;
  request.set_mode(workers.settings().config.mode());
  wire::SampleRequest::Turn& turn = *request.add_turns();
  turn.set_program(program);
  turn.set_samples(samples);
  turn.set_launches(launches);
  Trial trial;
  workers.Ready(program);
  const auto start = Clock::now();
  const wire::SampleReply reply = workers.Sample(request, &trial.printed);
  trial.cost = (Clock::now() - start) / samples;
  trial.launch = Seconds(std::ranges::min(reply.turns().at(0).seconds()));
  return trial;
}

}  // namespace

Sampler::Sampler(GroupWorkers& workers)
    : workers_(workers),
      config_(workers.settings().config),
      calibration_(workers.lease().Calibration()),
      random_(config_.seed() ^ std::hash<std::string>()(workers.group().name)) {
  std::set<const CaseState*> taken;
  for (const v1::Side side : {v1::SIDE_CURRENT, v1::SIDE_BASELINE}) {
    for (CaseState* state : LiveOn(side, workers.cases())) {
      if (!state->timed() || taken.contains(state)) continue;
      CaseState* baseline =
          side == v1::SIDE_CURRENT ? BaselineOf(*state, workers.cases()) : nullptr;
      CaseStates& sides = entries_.emplace_back().sides = {state};
      if (baseline != nullptr && baseline->timed() &&
          baseline->plan.program.timer() == state->plan.program.timer()) {
        taken.insert(sides.emplace_back(baseline));
      }
    }
  }
}

CaseStates Sampler::Running() const {
  CaseStates running;
  for (const Entry& entry : entries_) {
    if (entry.sides[0]->record.stop_reason != v1::STOP_REASON_UNSPECIFIED) continue;
    running.insert(running.end(), entry.sides.begin(), entry.sides.end());
  }
  return running;
}

void Sampler::WarmUp() {
  for (Entry& entry : entries_) {
    entry.spent = {};
    for (CaseState* side : entry.sides) side->record = {};
  }
  const CaseStates loaded = Running();
  if (loaded.empty()) return;
  workers_.Load(loaded, Buffers::kKept);
  for (Entry& entry : entries_) Size(entry, loaded);
  // A GPU's clocks ramp up under load.
  if (!pool::IsCpu(workers_.lease().device())) Exercise(loaded);
}

void Sampler::Size(Entry& entry, const CaseStates& loaded) {
  const Seconds round_share = Seconds(config_.max_seconds()) /
                              (pool::IsCpu(workers_.lease().device()) ? analysis::kBudgetRounds
                                                                      : analysis::kGpuBudgetRounds);
  Seconds slowest{};
  for (const CaseState* side : entry.sides) {
    const Trial first = Try(workers_, IndexIn(loaded, side), 1, 1);
    slowest = std::max(slowest, first.launch);
  }
  if (config_.mode() == v1::MODE_WARM) {
    // A power of two, so that separate runs of one kernel mostly agree on it.
    const double launches = kWarmSample / std::max(slowest, Seconds(1e-9));
    entry.launches =
        std::bit_floor(static_cast<std::uint32_t>(std::clamp(launches, 1.0, kMaxLaunches)));
  }
  Seconds cost{};
  for (CaseState* side : entry.sides) {
    const Trial trial =
        Try(workers_, IndexIn(loaded, side), slowest > round_share / 4 ? 1 : 4, entry.launches);
    cost += trial.cost;
    const auto kind = v1::Warning::KIND_PRINTS;
    if (trial.printed &&
        std::ranges::count(side->result.warnings(), kind, &v1::Warning::kind) == 0) {
      Warn(side->result, kind,
           "It prints while it is timed, and the time includes that. Remove the printing.");
    }
  }
  const double most =
      std::clamp(kSamplesPerSecond * config_.max_seconds(), kSamplesPerSecond, kMaxSamples);
  const auto samples = static_cast<std::uint32_t>(std::clamp(round_share / cost, 1.0, most));
  entry.samples_per_turn = (samples + kMaxTurns - 1) / kMaxTurns;
  entry.turns = samples / entry.samples_per_turn;
}

wire::SampleRequest Sampler::Schedule(const CaseStates& loaded) {
  wire::SampleRequest request;
  request.set_mode(config_.mode());
  // In each pass the entries come in random order, and so do an entry's two sides, back to back.
  for (std::uint32_t pass = 0; pass < kMaxTurns; ++pass) {
    std::vector<Entry> order = entries_;
    std::ranges::shuffle(order, random_);
    for (Entry& entry : order) {
      // An entry with fewer turns has them spread evenly over the passes, the last one included.
      if ((pass + 1) * entry.turns / kMaxTurns == pass * entry.turns / kMaxTurns) continue;
      std::ranges::shuffle(entry.sides, random_);
      for (const CaseState* side : entry.sides) {
        if (IndexIn(loaded, side) == loaded.size()) continue;
        wire::SampleRequest::Turn& turn = *request.add_turns();
        turn.set_program(IndexIn(loaded, side));
        turn.set_samples(entry.samples_per_turn);
        turn.set_launches(entry.launches);
        if (pass + 1 == kMaxTurns) AskForSignalOutputs(*side, workers_.group(), turn);
      }
    }
  }
  workers_.Arrange(request);
  return request;
}

void Sampler::Exercise(const CaseStates& loaded) { workers_.Sample(Schedule(loaded)); }

void Sampler::TakeRound(std::uint32_t round) {
  // On the cpu device, a process's layout in memory biases its times. So does the order of loading.
  if (pool::IsCpu(workers_.lease().device())) workers_.EndNativeWorker();
  CaseStates loaded = Running();
  const bool confirming = std::ranges::any_of(entries_, &Entry::is_confirming);
  if (confirming) {
    for (const CaseState* state : loaded) workers_.EndWorkerOf(*state);
  }
  std::ranges::shuffle(loaded, random_);
  std::uint64_t bytes = 0;
  for (const wire::Buffer& buffer : workers_.group().buffers) bytes += BytesOf(buffer);
  workers_.Load(loaded, bytes <= kCheapBytes ? Buffers::kFresh : Buffers::kKept);
  wire::SampleRequest request = Schedule(loaded);
  if (confirming) {
    workers_.Sample(request);
    for (int part = 1; part < kPartsOfLongRound; ++part) request.MergeFrom(Schedule(loaded));
    workers_.Arrange(request);
  }
  RecordRound(round, request, workers_.Sample(request), loaded, workers_.group(), calibration_);
}

void Sampler::SampleUntilPrecise() {
  for (std::uint32_t round = 0; !Running().empty(); ++round) {
    const auto start = Clock::now();
    const auto running = static_cast<double>(Running().size());
    TakeRound(round);
    const Seconds share = (Clock::now() - start) / running;
    for (Entry& entry : entries_) {
      if (entry.sides[0]->record.stop_reason != v1::STOP_REASON_UNSPECIFIED) continue;
      entry.spent += share * entry.sides.size();
      const v1::StopReason reason = ShouldStop(entry).value_or(v1::STOP_REASON_UNSPECIFIED);
      for (CaseState* side : entry.sides) side->record.stop_reason = reason;
    }
  }
}

std::optional<v1::StopReason> Sampler::ShouldStop(const Entry& entry) const {
  const analysis::Budget budget{
      Seconds(config_.max_seconds()),
      config_.has_precision() ? std::optional(config_.precision()) : std::nullopt};
  const Seconds floor = TimeFloor(workers_.lease().device(), calibration_);
  const v1::Metric current = TimeMetric(*entry.sides[0], floor);
  if (entry.sides.size() == 1) return analysis::ShouldStop(current, entry.spent, budget);
  const v1::Metric baseline = TimeMetric(*entry.sides[1], floor);
  const analysis::Grounds grounds = GroundsOf(workers_.settings());
  return entry.is_confirming
             ? analysis::ShouldStopConfirming(baseline, current, grounds, entry.spent, budget)
             : analysis::ShouldStop(baseline, current, grounds, entry.spent, budget);
}

v1::Verdict Sampler::ChangeOf(const Entry& entry) const {
  if (entry.sides.size() == 1) return v1::VERDICT_UNSPECIFIED;
  const Seconds floor = TimeFloor(workers_.lease().device(), calibration_);
  const v1::Metric current = TimeMetric(*entry.sides[0], floor);
  const v1::Metric baseline = TimeMetric(*entry.sides[1], floor);
  const v1::Verdict verdict =
      analysis::Judge(&baseline, &current, GroundsOf(workers_.settings())).diff.verdict();
  const bool changed = verdict == v1::VERDICT_REGRESSED || verdict == v1::VERDICT_IMPROVED;
  return changed ? verdict : v1::VERDICT_UNSPECIFIED;
}

std::vector<v1::Verdict> Sampler::Changes() const {
  std::vector<v1::Verdict> changes;
  for (const Entry& entry : entries_) {
    if (!entry.IsApart()) changes.push_back(ChangeOf(entry));
  }
  return changes;
}

void Sampler::ConfirmPythonChanges() {
  for (Entry& entry : entries_) {
    if (!entry.IsApart() || ChangeOf(entry) == v1::VERDICT_UNSPECIFIED) continue;
    // The rounds so far are left out, since they were chosen for what they show.
    entry.is_confirming = true;
    entry.spent = {};
    for (CaseState* side : entry.sides) side->record = {};
  }
  SampleUntilPrecise();
}

}  // namespace gpubench::measure
