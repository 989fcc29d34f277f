#include "server/suite/outline.h"

#include <algorithm>
#include <set>

#include "server/suite/case_maker.h"
#include "server/suite/scope.h"
#include "server/suite/space.h"

namespace gpubench::suite {
namespace {

// Bounds the time that a suite can take to be refused, when `where` leaves few of many points.
constexpr std::size_t kMaxPoints = 10 * kMaxCases;

Error TooMany(std::size_t limit, std::string_view what) {
  return Invalid("This selects more than {} {}. Name fewer kernels, or narrow an --axis.", limit,
                 what);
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

}  // namespace

std::vector<OutlinedGroup> Outline(const std::vector<SelectedKernel>& kernels,
                                   const v1::Device& device) {
  std::vector<OutlinedGroup> groups;
  std::size_t points = 0;
  std::size_t cases = 0;
  for (const SelectedKernel& kernel : kernels) {
    const auto points_of = [&](const Space& space) {
      return At(kernel.spec->place, [&] { return Points(space); });
    };
    const std::vector<Point> shapes =
        ApplyConditions(points_of(kernel.shapes), *kernel.spec, device);
    std::vector<std::vector<Point>> tunings;
    for (const SelectedVariant& variant : kernel.variants) {
      points += shapes.size() * tunings.emplace_back(points_of(variant.tunings)).size();
      if (points > kMaxPoints) throw TooMany(kMaxPoints, "points, before `where`");
    }
    for (const Point& shape : shapes) {
      OutlinedGroup group{.kernel = kernel.spec, .shape = shape};
      for (std::size_t i = 0; i < tunings.size(); ++i) {
        AddCases(kernel.variants[i], tunings[i], device, group);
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
  std::vector<OutlinedGroup> kept;
  std::size_t number = 0;
  const std::set<std::string> names(selection.cases().begin(), selection.cases().end());
  for (OutlinedGroup& group :
       ThinRuns(std::move(groups), &OutlinedGroup::kernel, selection.max_shapes())) {
    if (selection.has_shard() && ShardOf(number++, shard.count()) != shard.index()) continue;
    group.cases = ThinRuns(std::move(group.cases), &OutlinedCase::variant, selection.max_tunings());
    if (!names.empty()) KeepNamed(names, group);
    if (std::ranges::any_of(group.cases, &OutlinedCase::reported)) kept.push_back(std::move(group));
  }
  return kept;
}

}  // namespace gpubench::suite
