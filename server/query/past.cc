#include "server/query/past.h"

#include <functional>
#include <ranges>
#include <set>

#include "server/plan/aliases.h"
#include "server/records/refs.h"
#include "storage/names.h"
#include "storage/results.h"

namespace gpubench::query {
namespace {

// From the names of an older run's cases to those that they have in the current one.
class Renamer {
 public:
  Renamer(storage::Database& db, const v1::Run& run, const std::vector<v1::CaseResult>& results) {
    std::vector<v1::Alias> aliases = storage::FindAliases(db, run.project());
    if (aliases.empty()) return;
    aliases_.emplace(std::move(aliases));
    names_ = records::NamesOf(results);
  }

  // `older` gives the names, and is called only if the project has aliases.
  Renaming From(const std::function<std::set<std::string>()>& older) const {
    return aliases_ ? aliases_->Between(older(), names_) : Renaming();
  }

 private:
  std::optional<Aliases> aliases_;
  std::set<std::string> names_;
};

// The values that the runs before the baseline, on its branch, have.
analysis::History HistoryBefore(storage::Database& db, const v1::Run& baseline,
                                const Renamer& renamer) {
  analysis::History history;
  // Without a branch, earlier runs are most likely experiments, whose differences are no noise.
  if (baseline.git().branch().empty()) return history;
  storage::RunFilter filter = records::FinishedLike(baseline);
  filter.branch = baseline.git().branch();
  filter.before_id = baseline.id();
  const std::vector<v1::Run> runs = storage::FindRuns(db, filter, analysis::kMaxHistory);
  if (runs.size() < analysis::kMinHistory) return history;
  for (const v1::Run& run : std::views::reverse(runs)) {
    const std::vector<stored::Values> batches = storage::FindValues(db, run.id());
    const Renaming renaming = renamer.From([&] {
      std::set<std::string> names;
      for (const stored::Values& batch : batches)
        names.insert(batch.case_names().begin(), batch.case_names().end());
      return names;
    });
    for (const stored::Values& batch : batches) {
      std::vector<analysis::CaseHistory*> cases;
      for (const std::string& name : batch.case_names()) cases.push_back(&history[renaming(name)]);
      for (int i = 0; i < batch.values_size(); ++i) {
        std::vector<double>& values =
            (*cases.at(batch.cases(i)))[batch.metric_names(batch.metrics(i))];
        values.reserve(runs.size());
        values.push_back(batch.values(i));
      }
    }
  }
  return history;
}

}  // namespace

void JoinPast(storage::Database& db, const v1::Run& baseline, std::vector<v1::CaseResult>& before,
              const v1::Run& current, const std::vector<v1::CaseResult>& now,
              analysis::DiffOptions& options) {
  const Renamer renamer(db, current, now);
  const Renaming renaming = renamer.From([&] { return records::NamesOf(before); });
  for (v1::CaseResult& result : before) result.set_name(std::string(renaming(result.name())));
  for (const auto& [old_name, name] : renaming.changed) options.baseline_names[name] = old_name;
  options.history = HistoryBefore(db, baseline, renamer);
}

}  // namespace gpubench::query
