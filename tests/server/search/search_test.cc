#include "server/search/search.h"

#include <cmath>
#include <numeric>

#include "tests/support.h"

namespace gpubench::search {
namespace {

// Each axis has the numbers from 1 to `values`.
Space Grid(
    std::size_t axes, std::uint32_t values,
    std::function<bool(const Point&)> allows = [](const Point&) { return true; }) {
  Space space{
      .axes = std::vector<Axis>(axes), .size = std::pow(values, axes), .allows = std::move(allows)};
  for (Axis& axis : space.axes) {
    while (axis.size() < values) axis.emplace_back(axis.size() + 1);
  }
  space.at = [=](std::uint64_t number) {
    Point point;
    for (; point.size() < axes; number /= values) point.push_back(number % values);
    return point;
  };
  space.draw = [at = space.at](std::mt19937_64& random) { return at(random()); };
  return space;
}

// A bowl whose bottom, 0, is at no power of two.
double Bowl(const Point& point) {
  double cost = 0;
  for (std::size_t i = 0; i < point.size(); ++i)
    cost += std::pow(point[i] - (i % 2 == 0 ? 5.0 : 2.0), 2);
  return cost;
}

using Cost = std::function<std::optional<double>(const Point&)>;

std::vector<Point> Trials(const Space& space, Strategy strategy, std::uint64_t seed,
                          std::size_t most, const Cost& cost = Bowl) {
  Search search(space, strategy, seed);
  std::vector<Point> trials;
  while (trials.size() < most) {
    const std::optional<Point> point = search.Next();
    if (!point) break;
    search.Tell(trials.emplace_back(*point), cost(*point));
  }
  return trials;
}

double Best(const std::vector<Point>& trials) { return Bowl(std::ranges::min(trials, {}, Bowl)); }

TEST(Search, ASmallSpaceIsTriedWholeAndOnlyOnce) {
  const Space space = Grid(2, 6, [](const Point& point) { return point[0] != point[1]; });
  for (const Strategy strategy : {Strategy::kModel, Strategy::kRandom}) {
    const std::vector<Point> trials = Trials(space, strategy, 1, 100);
    EXPECT_EQ(trials.size(), 30);
    EXPECT_EQ(std::set(trials.begin(), trials.end()).size(), 30);
    EXPECT_TRUE(std::ranges::all_of(trials, space.allows));
  }
}

TEST(Search, TheModelBeatsChanceAmongABillionPointsOfWhichFewAreAllowed) {
  const Space space = Grid(9, 10, [](const Point& p) { return p[0] == p[2] && p[1] == p[3]; });
  for (const std::uint64_t seed : {1, 2}) {
    const std::vector<Point> trials = Trials(space, Strategy::kModel, seed, 80);
    EXPECT_TRUE(std::ranges::all_of(trials, space.allows));
    EXPECT_LT(Best(trials), Best(Trials(space, Strategy::kRandom, seed, 80)) / 2);
  }
}

TEST(Search, FailuresTeachIt) {
  const auto fails = [](const Point& point) { return point[2] >= 4; };
  const std::vector<Point> trials = Trials(
      Grid(4, 10), Strategy::kModel, 1, 60,
      [&](const Point& point) { return fails(point) ? std::nullopt : std::optional(Bowl(point)); });
  // By chance, 24 of the last 40 would fail.
  EXPECT_LT(std::count_if(trials.begin() + 20, trials.end(), fails), 14);
}

TEST(Search, TheSeedSetsItsChoices) {
  const Space space = Grid(4, 10);
  EXPECT_EQ(Trials(space, Strategy::kModel, 1, 15), Trials(space, Strategy::kModel, 1, 15));
  EXPECT_NE(Trials(space, Strategy::kModel, 1, 15), Trials(space, Strategy::kModel, 2, 15));
}

TEST(Search, SuggestionsComeFirstUnlessTheyAreKnownOrForbidden) {
  const Space space = Grid(1, 9, [](const Point& point) { return point[0] != 3; });
  Search search(space, Strategy::kModel, 1);
  search.Tell({2}, 1);
  for (const std::uint32_t value : {7, 2, 3, 7, 4}) search.Suggest({value});
  EXPECT_EQ(search.Next(), Point{7});
  EXPECT_EQ(search.Next(), Point{4});
}

}  // namespace
}  // namespace gpubench::search
