#include "server/execution/winners.h"

#include <array>
#include <set>

#include "storage/runs.h"

namespace gpubench::execution {

void AddWinners(storage::Database& db, const v1::Run& run, v1::Selection& selection) {
  if (!selection.winners().empty()) return;
  std::set<std::array<std::string, 3>> known;
  const storage::RunFilter filter{
      .project = run.project(), .device_model = run.device_model(), .goal = v1::GOAL_TUNE};
  for (const v1::Run& earlier : storage::FindRuns(db, filter, INT64_MAX)) {
    for (const v1::Search& search : earlier.searches()) {
      if (!search.has_winner() ||
          !known.insert({search.kernel(), search.variant(), search.shape()}).second)
        continue;
      v1::ChosenTuning& winner = *selection.add_winners();
      winner.set_kernel(search.kernel());
      winner.set_variant(search.variant());
      winner.set_shape(search.shape());
      winner.set_tuning(search.winner().tuning());
    }
  }
}

}  // namespace gpubench::execution
