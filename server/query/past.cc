#include "server/query/past.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <set>
#include <unordered_map>

#include "proto/common/words.h"
#include "server/analysis/timers.h"
#include "server/analysis/verdict.h"
#include "server/plan/aliases.h"
#include "server/records/refs.h"
#include "storage/names.h"
#include "storage/results.h"

namespace gpubench::query {
namespace {

using Cases = std::vector<analysis::Listed>;

// From the names of an older run's cases to those that they have in the current one.
class Renamer {
 public:
  Renamer(storage::Database& db, const v1::Run& run, const Cases& results) {
    std::vector<v1::Alias> aliases = storage::FindAliases(db, run.project());
    if (aliases.empty() &&
        !(run.posted() && std::ranges::any_of(results, HasPassingPart, &analysis::Listed::name)))
      return;
    aliases_.emplace(std::move(aliases));
    names_ = NamesOf(results);
  }

  // `older` gives the names, and is called only if any could change.
  Renaming From(const std::function<std::set<std::string>()>& older) const {
    return aliases_ ? aliases_->Between(older(), names_) : Renaming();
  }

 private:
  std::optional<Aliases> aliases_;
  std::set<std::string> names_;
};

// The runs before the baseline on its branch, newest first.
std::vector<v1::Run> RunsBefore(storage::Database& db, const v1::Run& baseline) {
  // Without a branch, earlier runs are most likely experiments, whose differences are no noise.
  if (baseline.git().branch().empty()) return {};
  storage::RunFilter filter = records::FinishedLike(baseline);
  filter.branch = baseline.git().branch();
  filter.before_id = baseline.id();
  return storage::FindRuns(db, filter, analysis::kMaxHistory);
}

// The runs whose results may stand in for the baseline's, nearest first. Several jobs may each have
// posted a part of the baseline's own commit, in any order.
std::vector<v1::Run> StandInRuns(storage::Database& db, const v1::Run& baseline,
                                 const v1::Run& current, const std::vector<v1::Run>& before) {
  std::vector<v1::Run> runs;
  if (!baseline.git().branch().empty() && !baseline.git().commit().empty()) {
    storage::RunFilter filter = records::FinishedLike(baseline);
    filter.branch = baseline.git().branch();
    filter.commit_prefix = baseline.git().commit();
    runs = storage::FindRuns(db, filter, analysis::kMaxHistory);
    std::erase_if(runs, [&](const v1::Run& run) { return run.id() > current.id(); });
  }
  runs.insert(runs.end(), before.begin(), before.end());
  std::erase_if(runs, [&](const v1::Run& run) {
    return run.id() == baseline.id() || run.id() == current.id();
  });
  return runs;
}

// The cases of `now` that `before` lacks, and those that are ok only in `now`. Each has its place
// in `before`, if it has one.
std::map<std::string, std::optional<std::size_t>> Gaps(const Cases& before, const Cases& now) {
  std::unordered_map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < before.size(); ++i) places[before[i].name] = i;
  std::map<std::string, std::optional<std::size_t>> gaps;
  for (const analysis::Listed& listed : now) {
    const auto place = places.find(listed.name);
    if (place == places.end()) {
      gaps[listed.name];
    } else if (listed.status == v1::CASE_STATUS_OK &&
               before[place->second].status != v1::CASE_STATUS_OK) {
      gaps[listed.name] = place->second;
    }
  }
  return gaps;
}

v1::Timer TimerOf(const stored::Values& batch, int index) {
  return index < batch.timers_size() ? static_cast<v1::Timer>(batch.timers(index))
                                     : v1::TIMER_UNSPECIFIED;
}

// Of those of the run's cases that say which they had.
std::unordered_map<std::string, v1::Timer> TimersOf(storage::Database& db, const v1::Run& run) {
  std::unordered_map<std::string, v1::Timer> timers;
  for (const stored::Values& batch : storage::FindValues(db, run.id())) {
    for (int i = 0; i < batch.timers_size(); ++i) {
      if (TimerOf(batch, i) != v1::TIMER_UNSPECIFIED)
        timers[batch.case_names(i)] = TimerOf(batch, i);
    }
  }
  return timers;
}

// A value of another timer than the case has in `current` is left out. It would pass for a jump,
// and excuse a slowdown of that size.
analysis::History HistoryOf(storage::Database& db, const std::vector<v1::Run>& runs,
                            const v1::Run& current, const Renamer& renamer) {
  analysis::History history;
  if (runs.size() < analysis::kMinHistory) return history;
  const std::unordered_map<std::string, v1::Timer> timers = TimersOf(db, current);
  for (std::size_t place = 0; place < runs.size(); ++place) {
    const std::vector<stored::Values> batches = storage::FindValues(db, runs.rbegin()[place].id());
    const Renaming renaming = renamer.From([&] {
      std::set<std::string> names;
      for (const stored::Values& batch : batches)
        names.insert(batch.case_names().begin(), batch.case_names().end());
      return names;
    });
    for (const stored::Values& batch : batches) {
      std::vector<analysis::CaseHistory*> cases;
      for (int i = 0; i < batch.case_names_size(); ++i) {
        const std::string& name = renaming(batch.case_names(i));
        const auto timer = timers.find(name);
        const bool fits = analysis::AreComparable(
            TimerOf(batch, i), timer == timers.end() ? v1::TIMER_UNSPECIFIED : timer->second);
        cases.push_back(fits ? &history[name] : nullptr);
      }
      for (int i = 0; i < batch.values_size(); ++i) {
        if (cases.at(batch.cases(i)) == nullptr) continue;
        std::vector<double>& values =
            (*cases.at(batch.cases(i)))[batch.metric_names(batch.metrics(i))];
        values.reserve(runs.size());
        values.resize(place, std::numeric_limits<double>::quiet_NaN());
        values.push_back(batch.values(i));
      }
    }
  }
  return history;
}

}  // namespace

Cases ListSide(storage::Database& db, std::int64_t run_id, v1::Side side) {
  Cases cases;
  for (storage::ListedResult& row : storage::ListResults(db, run_id, side))
    cases.push_back({std::move(row.name), row.status, row.id});
  return cases;
}

Cases ListBaseline(storage::Database& db, const v1::Run& baseline, const v1::Run& current,
                   const Cases& now, analysis::DiffOptions& options) {
  const Renamer renamer(db, current, now);
  Cases before = ListSide(db, baseline.id(), v1::SIDE_CURRENT);
  // As skipped, they would make the gate pass with nothing compared.
  if (baseline.progress().identical() > 0) {
    storage::InSnapshot(db, [&](const storage::ResultReader& read) {
      std::erase_if(before, [&](const analysis::Listed& one) { return read(one.id).identical(); });
    });
  }
  const Renaming renaming = renamer.From([&] { return NamesOf(before); });
  for (analysis::Listed& listed : before) listed.name = std::string(renaming(listed.name));
  for (const auto& [old_name, name] : renaming.changed) options.baseline_names[name] = old_name;
  const std::vector<v1::Run> earlier = RunsBefore(db, baseline);
  options.history = HistoryOf(db, earlier, current, renamer);

  auto gaps = Gaps(before, now);
  if (gaps.empty()) return before;
  for (const v1::Run& run : StandInRuns(db, baseline, current, earlier)) {
    if (gaps.empty()) break;
    const Cases cases = ListSide(db, run.id(), v1::SIDE_CURRENT);
    const Renaming names = renamer.From([&] { return NamesOf(cases); });
    for (const analysis::Listed& listed : cases) {
      if (listed.status != v1::CASE_STATUS_OK) continue;
      const auto gap = gaps.extract(names(listed.name));
      if (!gap) continue;
      analysis::Listed& place = gap.mapped() ? before[*gap.mapped()] : before.emplace_back();
      options.stand_ins[gap.key()] = {run.id(), HaveSameInputs(run, current),
                                      IsFailure(place.status)};
      if (gap.key() != listed.name) options.baseline_names[gap.key()] = listed.name;
      place = {gap.key(), listed.status, listed.id};
    }
  }
  return before;
}

bool HaveSameInputs(const v1::Run& one, const v1::Run& other) {
  return one.posted() || other.posted() || one.config().seed() == other.config().seed();
}

std::set<std::string> NamesOf(const Cases& cases) {
  std::set<std::string> names;
  for (const analysis::Listed& listed : cases) names.insert(listed.name);
  return names;
}

}  // namespace gpubench::query
