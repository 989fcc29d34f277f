// The search, on real repositories whose times are scripted.
#include <cmath>
#include <map>

#include "client/bisect/search.h"
#include "proto/common/file.h"
#include "tests/support.h"

namespace gpubench::client {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Bisecting : public testing::Test {
 protected:
  static constexpr double kUnbuildable = 0;

  Bisecting() { git_.Do({"init", "-q"}); }

  // Commits are known by their subjects.
  void Add(const std::string& name, double time, const std::vector<std::string>& parents) {
    std::vector<std::string> words = {"-c",          "user.name=t", "-c", "user.email=t@t",
                                      "commit-tree", "-m",          name, git_.Do({"write-tree"})};
    for (const std::string& parent : parents) words.insert(words.end(), {"-p", hashes_.at(parent)});
    hashes_[name] = git_.Do(words);
    names_[hashes_[name]] = name;
    times_[hashes_[name]] = time;
  }

  // PREFIX0, PREFIX1 and so on.
  void AddLine(const std::string& prefix, const std::vector<double>& times,
               std::vector<std::string> parents = {}) {
    for (std::size_t i = 0; i < times.size(); ++i) {
      Add(prefix + std::to_string(i), times[i], parents);
      parents = {prefix + std::to_string(i)};
    }
  }

  v1::BisectStep Measure(const StepRequest& request) const {
    v1::BisectStep step;
    v1::CaseDiff& diff = *step.add_cases();
    diff.set_name("k");
    const double before = times_.at(request.baseline);
    const double now = times_.at(request.current);
    const auto status = [](double time) {
      return time == kUnbuildable ? v1::CASE_STATUS_COMPILE_ERROR : v1::CASE_STATUS_OK;
    };
    diff.set_baseline_status(status(before));
    diff.set_current_status(status(now));
    if (before * now == 0) return step;
    v1::MetricDiff& time = *diff.add_metrics();
    const double change = now / before - 1;
    const double margin = margin_ / std::pow(3, request.effort / 2.0);
    time.set_name("time");
    time.set_gates(true);
    time.set_baseline(before);
    time.set_current(now);
    time.set_delta(now - before);
    time.set_change(change);
    time.set_threshold(request.threshold.value_or(0.01));
    time.mutable_interval()->set_low(change - margin);
    time.mutable_interval()->set_high(change + margin);
    time.set_verdict(std::abs(change) + margin <= time.threshold() ? v1::VERDICT_UNCHANGED
                     : std::abs(change) <= std::max(2 * margin, time.threshold())
                         ? v1::VERDICT_INCONCLUSIVE
                     : change > 0 ? v1::VERDICT_REGRESSED
                                  : v1::VERDICT_IMPROVED);
    diff.set_verdict(time.verdict());
    return step;
  }

  // Each culprit's candidates, with "?" if it is not pinned, and "~" if it is partial.
  std::vector<std::string> Culprits(const std::string& good, const std::string& bad) {
    found_.Clear();
    Bisect(
        Commits(folder_.path()), hashes_.at(good), hashes_.at(bad),
        [this](const StepRequest& request) { return Measure(request); }, found_);
    std::vector<std::string> culprits;
    for (const v1::Culprit& culprit : found_.culprits()) {
      std::string& text = culprits.emplace_back(culprit.doubt().empty() ? "" : "?");
      if (culprit.partial()) text += "~";
      for (const std::string& hash : culprit.candidates()) text += names_.at(hash);
    }
    return culprits;
  }

  TempDir folder_;
  Git git_{folder_.path()};
  std::map<std::string, std::string> hashes_;
  std::map<std::string, std::string> names_;
  std::map<std::string, double> times_;
  double margin_ = 0.002;
  v1::Bisection found_;
};

TEST_F(Bisecting, EveryPlaceIsFoundInFewSteps) {
  AddLine("m", std::vector<double>(17, 100));
  for (int culprit = 1; culprit <= 16; ++culprit) {
    for (int i = 0; i <= 16; ++i) times_[hashes_[fmt::format("m{}", i)]] = i < culprit ? 100 : 103;
    EXPECT_THAT(Culprits("m0", "m16"), ElementsAre(fmt::format("m{}", culprit)));
    EXPECT_EQ(found_.steps_size(), 6);
  }
}

TEST_F(Bisecting, UnbuildableCommitsArePassedOrLeaveARange) {
  AddLine("m", {100, 100, kUnbuildable, kUnbuildable, 100, 90, kUnbuildable, 90});
  EXPECT_THAT(Culprits("m0", "m7"), ElementsAre("m5"));
  AddLine("r", {100, 100, kUnbuildable, kUnbuildable, 110, 110});
  EXPECT_THAT(Culprits("r0", "r5"), ElementsAre("?r2r3r4"));
}

TEST_F(Bisecting, EachOfSeveralCulpritsIsPartial) {
  AddLine("m", {100, 120, 120, 120, 120, 120, 150, 150});
  EXPECT_THAT(Culprits("m0", "m7"), ElementsAre("~m1", "~m6"));
}

TEST_F(Bisecting, AChangeThatWasUndoneIsNoCulprit) {
  AddLine("m", {100, 100, 200, 200, 100, 130, 130});
  EXPECT_THAT(Culprits("m0", "m6"), ElementsAre("m5"));
  EXPECT_THAT(found_.notices(), ElementsAre(testing::HasSubstr("was undone")));
}

TEST_F(Bisecting, AMergeIsBlamedForWhatItsBranchDoesNotExplain) {
  AddLine("m", {100, 100});
  AddLine("s", {100, 200}, {"m0"});
  Add("drops", 150, {"m1", "s1"});
  EXPECT_THAT(Culprits("m0", "drops"), ElementsAre("drops"));
  Add("adds", 400, {"m1", "s1"});
  EXPECT_THAT(Culprits("m0", "adds"), ElementsAre("~s1", "adds"));
}

TEST_F(Bisecting, AMergeIsEntered) {
  AddLine("m", {100, 100, 100});
  AddLine("s", {100, kUnbuildable, 100, 110, 110, kUnbuildable}, {"m0"});
  Add("merge", 110, {"m2", "s5"});
  EXPECT_THAT(Culprits("m1", "merge"), ElementsAre("s3"));
  EXPECT_THAT(Culprits("s2", "merge"), ElementsAre("s3"));
}

TEST_F(Bisecting, AMergeOfSoundBranchesIsItselfTheCulprit) {
  AddLine("m", {100, 100});
  AddLine("s", {100, 100}, {"m0"});
  Add("merge", 110, {"m1", "s1"});
  EXPECT_THAT(Culprits("m0", "merge"), ElementsAre("merge"));
  times_[hashes_["s1"]] = kUnbuildable;
  EXPECT_THAT(Culprits("m0", "merge"), ElementsAre("?s1merge"));
}

TEST_F(Bisecting, WhatIsUnclearIsSampledFurtherAndNeverGuessed) {
  AddLine("m", {100, 100, 100, 103, 103});
  margin_ = 0.04;
  EXPECT_THAT(Culprits("m0", "m4"), ElementsAre("m3"));
  margin_ = 1;
  EXPECT_THAT(Culprits("m0", "m4"), IsEmpty());
  AddLine("d", {100, 100.5, 101, 101.5, 102});
  margin_ = 0.04;
  EXPECT_THAT(Culprits("d0", "d4"), ElementsAre("?d1d2d3d4"));
}

}  // namespace
}  // namespace gpubench::client
