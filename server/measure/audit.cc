#include "server/measure/audit.h"

#include <algorithm>

#include "server/analysis/repeats.h"
#include "server/measure/checks.h"
#include "server/measure/metrics.h"
#include "server/measure/weak_checks.h"

namespace gpubench::measure {
namespace {

using Before = TimedChecks::Before;

// The checks may take this long even if the rounds have spent the budget.
constexpr Seconds kLeastAllowance(0.02);
// A thread that starts later than this leaves wrong outputs for the other checks to find.
constexpr Seconds kLateWritePatience(0.002);
// A first launch that is far too slow is tried so often, since the machine may have disturbed it.
// One in which a thread has lost its core does not count, up to the second limit.
constexpr std::uint32_t kFirstLaunches = 3;
constexpr std::uint32_t kMostFirstLaunches = 8;
constexpr std::uint32_t kLeadInOfFirstLaunch = 3;
constexpr std::size_t kMostRepeats = 32;
// As many launches on new values as a round may have.
constexpr std::uint32_t kMostLeadIn = 20;

// A processor learns the branches of repeated inputs, and an interpreter is slower after other
// work. Neither is worth a warning.
constexpr Seconds kHostFloor(2e-6);
constexpr Seconds kPythonFloor(10e-6);

// Thrown when a check has ended the case.
struct Ended : std::exception {};

class Auditor {
 public:
  Auditor(GroupWorkers& workers, TimedChecks& checks, CaseState& state)
      : workers_(workers),
        checks_(checks),
        answers_(checks.answers()),
        state_(state),
        reported_(TimeMetric(state, {}).value()),
        likeness_{.are_rounds_warm = workers.settings().config.mode() == v1::MODE_WARM,
                  .is_timed_on_host = workers.context().IsTimedOnHost(state.plan)},
        floor_(!likeness_.is_timed_on_host
                   ? TimeFloor(workers.lease().device(), workers.lease().Calibration())
               : state.plan.Is<PythonKind>() ? kPythonFloor
                                             : kHostFloor) {}

  bool has_passed_first_launch() const { return has_passed_first_launch_; }

  void AuditRepeats() {
    Seconds first = TimeFirstLaunch(0);
    has_passed_first_launch_ = true;
    CheckInAlternation();
    CheckForLateWrites(workers_, 0, checks_.NewSeed(), kLateWritePatience);
    if (state_.scrutiny.was_rebound || !HasFreshValues(state_, workers_.group()) ||
        !analysis::IsRepeatFaster({first, reported_}, floor_))
      return;
    state_.scrutiny.is_suspect = AreRepeatsFaster();
    for (std::uint32_t i = 1;
         !state_.scrutiny.is_suspect && analysis::IsFarSlower(first, reported_, likeness_); ++i) {
      state_.scrutiny.is_suspect =
          undisturbed_first_launches_ == kFirstLaunches || i == kMostFirstLaunches;
      if (!state_.scrutiny.is_suspect) first = TimeFirstLaunch(i);
    }
  }

  // Its rounds were on new values throughout, for which there are no answers. So launches like
  // those are checked now.
  void AuditFreshValues() {
    if (!checks_.CanCheck(state_)) return;
    Repeat(kEnoughChecks, Seconds(workers_.settings().config.max_seconds()), [&](std::uint32_t i) {
      const Inputs inputs = answers_.fresh(kMostFirstLaunches + i);
      const Expected* expected = LoadWithAnswer(inputs);
      wire::SampleRequest request;
      for (std::uint32_t lead = checks_.Draw(kMostLeadIn); lead > 0; --lead)
        AddTurn(request, checks_.NewSeed());
      checks_.CheckLast(AddTurn(request, inputs.seed), inputs, expected, Before::kLastAnswer);
      Take(request);
    });
  }

 private:
  wire::SampleRequest::Turn& AddTurn(wire::SampleRequest& request, std::uint64_t seed) const {
    // A graph would be replayed once before it is timed.
    request.set_mode(v1::MODE_COLD);
    wire::SampleRequest::Turn& turn = *request.add_turns();
    turn.set_samples(1);
    turn.set_launches(1);
    turn.set_seed(seed);
    turn.set_renewal(state_.scrutiny.renewal);
    return turn;
  }

  // The time of the request's turns, by their last samples.
  std::vector<Seconds> Take(const wire::SampleRequest& request) {
    const std::optional<wire::SampleReply> reply = checks_.Take(request);
    if (!reply) throw Ended();
    std::vector<Seconds> times;
    was_preempted_ = false;
    for (const wire::SampleReply::Turn& turn : reply->turns()) {
      times.emplace_back(*turn.seconds().rbegin());
      was_preempted_ |= !turn.was_preempted().empty() && *turn.was_preempted().rbegin();
    }
    return times;
  }

  // Takes up to `most` steps, and at least one, for as long as another is likely to fit
  // `allowance`.
  template <typename Step>
  void Repeat(std::size_t most, Seconds allowance, const Step& step) {
    const auto start = workers_.settings().now();
    for (std::uint32_t i = 0; i < most; ++i) {
      step(i);
      if (Seconds(workers_.settings().now() - start) * (i + 2.0) / (i + 1.0) > allowance) return;
    }
  }

  const Expected* LoadWithAnswer(const Inputs& inputs) {
    const Expected* expected =
        checks_.CanCheck(state_) ? answers_.Of(state_.plan.side, inputs) : nullptr;
    workers_.Load({&state_}, Buffers::kKept);
    return expected;
  }

  // The launch finds its own answer to the seeded inputs in its outputs, and whatever else it has
  // kept.
  Seconds TimeFirstLaunch(std::uint32_t number) {
    const Inputs inputs = answers_.fresh(number);
    const Expected* expected = LoadWithAnswer(inputs);
    wire::SampleRequest request;
    // After another process's turn, the host's caches are cold and a framework's threads asleep.
    const bool leads_in = likeness_.is_timed_on_host && reported_ < kShortSample;
    if (leads_in) AddTurn(request, answers_.seeded().seed).set_samples(kLeadInOfFirstLaunch);
    wire::SampleRequest::Turn& turn = AddTurn(request, inputs.seed);
    if (checks_.CanCheck(state_)) checks_.CheckLast(turn, inputs, expected, Before::kLastAnswer);
    // Python's variants share their modules, and another may have left its answer to those inputs
    // there.
    if (state_.plan.Is<PythonKind>()) AddTurn(request, checks_.NewSeed());
    const auto start = workers_.settings().now();
    const std::vector<Seconds> times = Take(request);
    first_launch_cost_ = workers_.settings().now() - start;
    // A stall is some milliseconds, so it explains nothing of a long call.
    if (!leads_in || !was_preempted_) ++undisturbed_first_launches_;
    return std::ranges::max(std::span(times).subspan(leads_in ? 1 : 0));
  }

  // On repeated inputs, a call that gives its last answer again is right. Here each follows one on
  // other values.
  void CheckInAlternation() {
    const Seconds allowance = AllowanceOfAlternation();
    if (!checks_.CanCheck(state_) || first_launch_cost_ > allowance) return;
    const v1::Side side = state_.plan.side;
    const Expected* seeded = answers_.has_room() ? answers_.Of(side, answers_.seeded()) : nullptr;
    const Expected* fresh = answers_.Of(side, answers_.fresh());
    if (&workers_.Loaded(0) != &state_) workers_.Load({&state_}, Buffers::kKept);
    Repeat(answers_.has_room() ? kEnoughChecks / 2 : kEnoughChecks, allowance,
           [&](std::uint32_t /*step*/) {
             wire::SampleRequest request;
             wire::SampleRequest::Turn& back = AddTurn(request, answers_.seeded().seed);
             if (answers_.has_room())
               checks_.CheckLast(back, answers_.seeded(), seeded, Before::kScribble);
             checks_.CheckLast(AddTurn(request, answers_.fresh().seed), answers_.fresh(), fresh,
                               Before::kScribble);
             Take(request);
           });
  }

  Seconds AllowanceOfAlternation() const {
    const Seconds budget(workers_.settings().config.max_seconds());
    const auto missing =
        static_cast<double>(kEnoughChecks - std::min(kEnoughChecks, state_.scrutiny.checked_calls));
    const Seconds for_missing =
        std::min(budget - state_.record.spent, missing * first_launch_cost_);
    if (!HasFreshValues(state_, workers_.group()) && missing == 0) return {};
    // A function can keep an old answer with one line of code, and can make its rounds spend the
    // budget.
    if (HasFreshValues(state_, workers_.group()) && !LaunchesKernels(state_.plan) &&
        reported_ * kEnoughChecks <= budget)
      return budget;
    return std::max(kLeastAllowance, for_missing);
  }

  // The repeats are on the seeded inputs, as those of the rounds were.
  bool AreRepeatsFaster() {
    // Some caches fill only after a number of calls.
    const std::size_t lead_in = std::min(state_.record.rounds.back().samples, kMostRepeats);
    const bool is_costly =
        first_launch_cost_ > Seconds(workers_.settings().config.max_seconds() / 4);
    const std::uint64_t seeded = answers_.seeded().seed;
    std::vector<analysis::FirstAndRepeat> pairs;
    while (true) {
      if (const auto answer = analysis::AreRepeatsFaster(pairs, floor_, is_costly)) return *answer;
      wire::SampleRequest request;
      AddTurn(request, seeded).set_samples(lead_in);
      AddTurn(request, seeded).set_rehearses(true);
      if (lead_in > 1) AddTurn(request, seeded).set_samples(std::min<std::size_t>(lead_in - 1, 4));
      AddTurn(request, checks_.NewSeed());
      const std::vector<Seconds> times = Take(request);
      pairs.push_back({.first = times.back(), .repeat = times[1]});
    }
  }

  GroupWorkers& workers_;
  TimedChecks& checks_;
  Answers& answers_;
  CaseState& state_;
  const Seconds reported_;
  const analysis::Likeness likeness_;
  const Seconds floor_;
  Seconds first_launch_cost_{};
  std::uint32_t undisturbed_first_launches_ = 0;
  // Of the last Take().
  bool was_preempted_ = false;
  bool has_passed_first_launch_ = false;
};

// Gives a case that has ended another try, unless it has had that renewal or a gentler one.
bool Retry(CaseState& state, wire::Renewal renewal) {
  if (state.scrutiny.renewal >= renewal) return false;
  state.scrutiny.renewal = renewal;
  state.Revive();
  return true;
}

}  // namespace

void Audit(GroupWorkers& workers, TimedChecks& checks, CaseState& state) {
  Auditor auditor(workers, checks, state);
  const bool is_reference = &state == ReferenceOf(state.plan.side, workers.cases());
  try {
    if (state.scrutiny.needs_fresh_values) return auditor.AuditFreshValues();
    if (!checks.CanCheck(state)) CheckOnFreshInputs(workers, checks.answers(), state);
    if (state.live()) auditor.AuditRepeats();
  } catch (const Ended&) {
    // A setup may keep a plan for the very arrays that it has made. New arrays are fair to that,
    // and a cache that goes by addresses then has to compute.
    const bool may_need_new_arrays =
        !auditor.has_passed_first_launch() && state.scrutiny.has_new_arguments;
    if (may_need_new_arrays && Retry(state, wire::RENEWAL_REPLACING))
      return Audit(workers, checks, state);
    if (is_reference) throw StartAgain();
  } catch (const StartAgain&) {
    // Its rounds did not wait for the GPU, so only its first call on new values does.
    if (state.was_blocked && !state.scrutiny.needs_fresh_values &&
        Retry(state, wire::RENEWAL_WITH_RUN))
      throw StartAgain();
    throw;
  }
}

}  // namespace gpubench::measure
