#include "server/suite/outline.h"

#include <algorithm>
#include <set>

#include "server/suite/case_maker.h"
#include "server/suite/scope.h"
#include "server/suite/space.h"
#include "server/suite/tuning_space.h"

namespace gpubench::suite {
namespace {

// Bounds the time that a suite can take to be refused, when `where` leaves few of many points.
constexpr std::size_t kMaxPoints = 10 * kMaxCases;

Error TooMany(std::size_t limit, std::string_view what) {
  return Invalid(
      "This selects more than {} {}. Name fewer kernels, narrow an --axis, or search with "
      "`gpubench tune`.",
      limit, what);
}

// Where an axis does not apply, it has the suite's first value whatever the size and the selection,
// so that a name always stands for the same case.
std::vector<Point> ApplyConditions(std::vector<Point> shapes, const KernelSpec& kernel,
                                   const v1::Device& device) {
  for (const Axis& axis : AllAxes(kernel.full)) {
    const auto condition = kernel.applies.find(axis.name);
    if (condition == kernel.applies.end()) continue;
    for (Point& shape : shapes) {
      if (Scope(kernel, device, shape).Number(condition->second) != 0) continue;
      (shape[axis.name] = axis.values[0]).applies = false;
    }
    shapes = Distinct(std::move(shapes));
  }
  return shapes;
}

void AddCases(const SelectedVariant& variant, const std::vector<Point>& tunings,
              const v1::Device& device, OutlinedGroup& group) {
  const KernelSpec& kernel = *group.kernel;
  std::optional<int> rank;
  const auto listed = std::ranges::find(kernel.references, variant.spec->name);
  if (listed != kernel.references.end()) rank = listed - kernel.references.begin();
  for (const Point& tuning : tunings) {
    if (!variant.wanted && !rank) break;
    const Point point = Join(group.shape, tuning);
    const Scope scope(kernel, device, point);
    const auto holds = [&](const Expression& where) { return scope.Number(where) != 0; };
    if (!std::ranges::all_of(variant.spec->where, holds)) continue;
    // A reference serves with its first tuning.
    group.cases.push_back({variant.spec, tuning, CaseName(kernel, *variant.spec, point),
                           variant.wanted, std::exchange(rank, std::nullopt)});
  }
}

// Thins each run of neighbours that have the same `key`.
template <typename T, typename Key>
std::vector<T> ThinRuns(std::vector<T> items, Key key, std::size_t most) {
  std::vector<T> kept;
  for (auto first = items.begin(); first != items.end();) {
    const auto last =
        std::find_if(first, items.end(), [&](const T& item) { return item.*key != (*first).*key; });
    std::vector<T> run(std::make_move_iterator(first), std::make_move_iterator(last));
    std::ranges::move(EvenlySpaced(std::move(run), most), std::back_inserter(kept));
    first = last;
  }
  return kept;
}

// The names of a command's cases begin with the one that it has in the plan.
void KeepNamed(const std::set<std::string>& names, OutlinedGroup& group) {
  for (OutlinedCase& item : group.cases) {
    const auto below = names.lower_bound(item.name + "/");
    item.reported &= names.contains(item.name) || (item.variant->command && below != names.end() &&
                                                   below->starts_with(item.name + "/"));
  }
  std::erase_if(group.cases,
                [](const OutlinedCase& item) { return !item.reported && !item.reference_rank; });
}

// By kernel, variant and shape.
using Winners = std::map<std::array<std::string, 3>, std::string>;

// Empty if there is none, or if the variant's axes or an --axis exclude it.
std::optional<Point> WinnerOf(const SelectedVariant& variant, const OutlinedGroup& group,
                              const Winners& winners, const v1::Selection& selection) {
  const auto name = winners.find({group.kernel->name, variant.spec->name, PointName(group.shape)});
  if (name == winners.end()) return std::nullopt;
  std::optional<Point> winner = TuningNamed(name->second, variant.tunings);
  for (const Axis& axis : AllAxes(variant.tunings)) {
    if (winner && std::ranges::count(selection.axes(), axis.name, &v1::Axis::name) > 0 &&
        std::ranges::count(axis.values, winner->at(axis.name).text, &AxisValue::text) == 0)
      return std::nullopt;
  }
  return winner;
}

void AddFirstTuning(const SelectedVariant& variant, const v1::Device& device,
                    OutlinedGroup& group) {
  const TuningSpace space(*group.kernel, variant, group.shape, device);
  if (const auto first = space.First()) AddCases(variant, {space.TuningAt(*first)}, device, group);
}

// If the variant is a reference, its first tuning still serves as that, and checks the winner.
void AddWinner(const SelectedVariant& variant, const std::optional<Point>& winner,
               const v1::Device& device, OutlinedGroup& group) {
  OutlinedGroup first{group.kernel, group.shape};
  OutlinedGroup won = first;
  AddFirstTuning(variant, device, first);
  if (winner) AddCases(variant, {*winner}, device, won);
  for (OutlinedCase& item : first.cases) {
    item.lacks_winner = won.cases.empty();
    if (item.lacks_winner || item.name == won.cases[0].name) return group.cases.push_back(item);
    item.reported = false;
    if (item.reference_rank) group.cases.push_back(item);
    won.cases[0].reference_rank.reset();
  }
  group.cases.insert(group.cases.end(), won.cases.begin(), won.cases.end());
}

// A sweep's results come batch by batch, and its cost does not grow with the square of its size.
// Each batch has the references.
std::vector<OutlinedGroup> InBatches(OutlinedGroup whole, std::size_t shards) {
  constexpr std::size_t kMostUnsplit = 20;
  constexpr std::size_t kBatch = 16;
  const std::size_t count = std::ranges::count_if(whole.cases, &OutlinedCase::reported);
  if (count <= kMostUnsplit) return {std::move(whole)};
  const std::size_t size = std::clamp<std::size_t>(count / shards, 1, kBatch);
  std::vector<OutlinedCase> references;
  std::vector<OutlinedGroup> batches;
  for (OutlinedCase& item : whole.cases) {
    if (item.reference_rank) {
      references.push_back(item);
      references.back().gives_speedups = std::exchange(references.back().reported, false);
    }
    if (!item.reported) continue;
    if (batches.empty() || batches.back().cases.size() == size)
      batches.push_back({whole.kernel, whole.shape});
    batches.back().cases.push_back(std::move(item));
  }
  for (OutlinedGroup& batch : batches) {
    for (const OutlinedCase& reference : references) {
      if (std::ranges::count(batch.cases, reference.name, &OutlinedCase::name) == 0)
        batch.cases.push_back(reference);
    }
  }
  return batches;
}

}  // namespace

std::vector<OutlinedGroup> Outline(const std::vector<SelectedKernel>& kernels,
                                   const v1::Selection& selection, const Target& target) {
  Winners winners;
  for (const v1::ChosenTuning& one : selection.winners())
    winners[{one.kernel(), one.variant(), one.shape()}] = one.tuning();
  // A reference that is left out needs only one tuning, however many it has.
  const auto has_one = [&](const SelectedVariant& variant) {
    const bool is_chosen = selection.tuned() || target.goal == v1::GOAL_TUNE;
    const double count = CountPoints(variant.tunings);
    return is_chosen ? count > 1 : !variant.wanted && count > kMaxCases;
  };
  std::vector<OutlinedGroup> groups;
  std::size_t points = 0;
  std::size_t cases = 0;
  for (const SelectedKernel& kernel : kernels) {
    const auto points_of = [&](const Space& space) {
      return At(kernel.spec->place, [&] { return Points(space); });
    };
    const std::vector<Point> shapes =
        ApplyConditions(points_of(kernel.shapes), *kernel.spec, target.device);
    std::vector<std::vector<Point>> tunings;
    for (const SelectedVariant& variant : kernel.variants) {
      tunings.push_back(points_of(has_one(variant) ? Space() : variant.tunings));
      points += shapes.size() * tunings.back().size();
      if (points > kMaxPoints) throw TooMany(kMaxPoints, "points, before `where`");
    }
    for (const Point& shape : shapes) {
      OutlinedGroup group{.kernel = kernel.spec, .shape = shape};
      for (std::size_t i = 0; i < tunings.size(); ++i) {
        const SelectedVariant& variant = kernel.variants[i];
        if (!has_one(variant)) {
          AddCases(variant, tunings[i], target.device, group);
        } else if (selection.tuned() && variant.wanted) {
          AddWinner(variant, WinnerOf(variant, group, winners, selection), target.device, group);
        } else {
          AddFirstTuning(variant, target.device, group);
        }
      }
      cases += std::ranges::count_if(group.cases, &OutlinedCase::reported);
      if (cases > kMaxCases) throw TooMany(kMaxCases, "cases");
      if (std::ranges::any_of(group.cases, &OutlinedCase::reported))
        groups.push_back(std::move(group));
    }
  }
  return groups;
}

std::vector<OutlinedGroup> Thin(std::vector<OutlinedGroup> groups, const v1::Selection& selection) {
  const v1::Shard& shard = selection.shard();
  if (selection.has_shard() && (shard.index() < 1 || shard.index() > shard.count())) {
    throw Invalid("There is no shard {} of {}. Shards count from 1.", shard.index(), shard.count());
  }
  const std::uint32_t shards = std::max(shard.count(), 1U);
  const std::set<std::string> names(selection.cases().begin(), selection.cases().end());
  std::vector<OutlinedGroup> kept;
  std::size_t number = 0;
  for (OutlinedGroup& group :
       ThinRuns(std::move(groups), &OutlinedGroup::kernel, selection.max_shapes())) {
    group.cases = ThinRuns(std::move(group.cases), &OutlinedCase::variant, selection.max_tunings());
    for (OutlinedGroup& batch : InBatches(std::move(group), shards)) {
      // In turn, so that each shard has its share of every kernel's large shapes.
      batch.shard = number++ % shards + 1;
      if (!names.empty()) KeepNamed(names, batch);
      if (std::ranges::any_of(batch.cases, &OutlinedCase::reported))
        kept.push_back(std::move(batch));
    }
  }
  return kept;
}

}  // namespace gpubench::suite
