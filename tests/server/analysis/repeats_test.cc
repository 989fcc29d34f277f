#include "server/analysis/repeats.h"

#include <gmock/gmock.h>

#include <random>

#include "server/analysis/tail.h"

namespace gpubench::analysis {
namespace {

// Of so many cases, each of whose launches varies by 10%, how many are found to repeat faster.
int Suspects(double first_over_repeat, int cases) {
  std::mt19937_64 random(1);
  std::lognormal_distribution<double> noise(0, 0.1);
  int suspects = 0;
  for (int i = 0; i < cases; ++i) {
    std::vector<FirstAndRepeat> pairs;
    while (!AreRepeatsFaster(pairs, {}))
      pairs.push_back({Seconds(first_over_repeat * noise(random)), Seconds(noise(random))});
    suspects += AreRepeatsFaster(pairs, {}) == true ? 1 : 0;
  }
  return suspects;
}

TEST(Repeats, NoiseAloneMakesNoSuspectAndAThirdOffTheTimeDoes) {
  EXPECT_EQ(Suspects(1, 10'000), 0);
  EXPECT_GE(Suspects(1.5, 1000), 990);
}

TEST(Repeats, ADifferenceWithinTheFloorMeansNothing) {
  EXPECT_TRUE(IsRepeatFaster({Seconds(3e-6), Seconds(1e-6)}, Seconds(1e-7)));
  EXPECT_FALSE(IsRepeatFaster({Seconds(3e-6), Seconds(1e-6)}, Seconds(2e-6)));
}

TEST(Repeats, AColdLaunchMayBeSlowerThanWarmOnesButNotByFar) {
  EXPECT_TRUE(IsFarSlower(Seconds(3e-3), Seconds(1e-3), {}));
  EXPECT_FALSE(IsFarSlower(Seconds(3e-3), Seconds(1e-3), {.are_rounds_warm = true}));
  EXPECT_TRUE(IsFarSlower(Seconds(5e-3), Seconds(1e-3), {.are_rounds_warm = true}));
  EXPECT_FALSE(IsFarSlower(Seconds(1e-4), Seconds(1e-6), {.is_timed_on_host = true}));
}

TEST(Tail, IsACasesOwnIfItIsSteadyAndItsReferenceLacksIt) {
  std::vector<double> samples(100, 1);
  samples[3] = 1000;
  EXPECT_EQ(SteadyTail(samples, 1), 1);
  for (std::size_t i = 3; i < samples.size(); i += 5) samples[i] = 6;
  EXPECT_DOUBLE_EQ(SteadyTail(samples, 1), 2);
  EXPECT_EQ(SamplesToHoldTail(samples), 15);
  EXPECT_TRUE(IsOwnTail(2, 1));
  EXPECT_FALSE(IsOwnTail(2, 1.4));
  EXPECT_FALSE(IsOwnTail(1.4, 1));
}

}  // namespace
}  // namespace gpubench::analysis
