// Replays searches on fully measured tuning spaces, and prints how near to the optimum they come.
//
//   replay FILE.csv...
//
// A file has a column for each axis, and then time_ms, which is empty where a tuning has failed.
// docs/tuning.md describes the method.
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string.hpp>
#include <chrono>
#include <deque>
#include <fstream>
#include <map>

#include "server/search/search.h"

namespace {

namespace search = gpubench::search;
using Clock = std::chrono::steady_clock;

constexpr int kSeeds = 20;
constexpr std::array<std::size_t, 3> kTrials = {50, 100, 200};
using Scores = std::array<double, kTrials.size()>;

class Recorded {
 public:
  explicit Recorded(const std::string& path) {
    std::ifstream file(path);
    std::vector<std::string> cells;
    for (std::string line; std::getline(file, line);) {
      boost::split(cells, line, boost::is_any_of(","));
      if (space.axes.empty()) {
        space.axes.resize(std::ranges::find(cells, "time_ms") - cells.begin());
      } else {
        Add(cells);
      }
    }
    // As for a suite whose `where` leaves just these points.
    space.size = 1;
    for (const auto& axis : space.axes) space.size *= static_cast<double>(axis.size());
    space.at = [this](std::uint64_t number) {
      search::Point point;
      for (const auto& axis : space.axes)
        point.push_back(std::exchange(number, number / axis.size()) % axis.size());
      return point;
    };
    space.draw = [this](std::mt19937_64& random) { return space.at(random()); };
    space.allows = [this](const search::Point& point) { return times.contains(point); };
  }

  search::Space space;
  std::map<search::Point, std::optional<double>> times;
  search::Point first;
  double optimum = INFINITY;

 private:
  void Add(const std::vector<std::string>& cells) {
    search::Point point;
    for (auto& axis : space.axes) {
      const double value = std::stod(cells.at(point.size()));
      if (std::ranges::count(axis, value) == 0) axis.emplace_back(value);
      point.push_back(std::ranges::find(axis, value) - axis.begin());
    }
    if (first.empty()) first = point;
    const std::string& time = cells.at(point.size());
    times[point] = time.empty() ? std::nullopt : std::optional(std::stod(time));
    optimum = std::min(optimum, times[point].value_or(INFINITY));
  }
};

struct Method {
  const char* name;
  search::Strategy strategy;
  // How many batches are chosen ahead of the one that is measured, so that they can be built.
  std::size_t ahead;
};

constexpr std::array kMethods = {Method{"The model", search::Strategy::kModel, 0},
                                 Method{"with 2 trials built ahead", search::Strategy::kModel, 1},
                                 Method{"with 8 trials built ahead", search::Strategy::kModel, 4},
                                 Method{"Random", search::Strategy::kRandom, 0}};

// As in the daemon, the first tuning is the first trial.
Scores Replay(const Recorded& recorded, const Method& method, int seed, Clock::duration& slowest) {
  search::Search search(recorded.space, method.strategy, seed);
  search.Suggest(recorded.first);
  std::deque<search::Point> pending;
  Scores scores{};
  for (std::size_t done = 0; done < kTrials.back(); ++done) {
    while (done % search::kBatch == 0 && pending.size() < (1 + method.ahead) * search::kBatch) {
      const Clock::time_point start = Clock::now();
      pending.push_back(search.Next().value());
      slowest = std::max(slowest, Clock::now() - start);
    }
    const std::optional<double> time = recorded.times.at(pending.front());
    search.Tell(pending.front(), time);
    pending.pop_front();
    for (std::size_t i = 0; i < kTrials.size(); ++i) {
      if (done < kTrials[i] && time) scores[i] = std::max(scores[i], recorded.optimum / *time);
    }
  }
  return scores;
}

}  // namespace

int main(int argc, char** argv) {
  const std::deque<Recorded> spaces(argv + 1, argv + argc);
  fmt::print("| Method | 50 trials | 100 | 200 | Each space at 50 | Slowest choice |\n");
  fmt::print("| --- | --- | --- | --- | --- | --- |\n");
  for (const Method& method : kMethods) {
    Scores means{};
    std::vector<double> each;
    Clock::duration slowest{};
    for (const Recorded& recorded : spaces) {
      each.push_back(0);
      for (int seed = 0; seed < kSeeds; ++seed) {
        const Scores scores = Replay(recorded, method, seed, slowest);
        each.back() += scores[0] / kSeeds;
        for (std::size_t i = 0; i < means.size(); ++i) means[i] += scores[i] / kSeeds / (argc - 1);
      }
    }
    fmt::print("| {} | {:.3f} | {:.2f} | {:.0f} ms |\n", method.name, fmt::join(means, " | "),
               fmt::join(each, ", "), std::chrono::duration<double, std::milli>(slowest).count());
  }
}
