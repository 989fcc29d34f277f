#include "server/measure/contestant.h"

#include "proto/text.h"
#include "proto/words.h"
#include "server/pool/worker.h"

namespace gpubench::measure {

void Contestant::End(v1::CaseStatus status, const std::string& message) {
  constexpr std::size_t kMaxMessageBytes = 4096;
  result.set_status(status);
  result.set_message(Abridge(message, kMaxMessageBytes));
}

void Contestant::Log(const std::string& text) {
  // A case is run many times, and mostly prints the same each time.
  if (!result.log().ends_with(text))
    result.set_log(Abridge(result.log() + text, pool::kMaxLogBytes));
}

std::vector<Contestant> Enter(const Group& group, std::span<const Built> builds) {
  std::vector<Contestant> field;
  field.reserve(builds.size());
  for (std::size_t i = 0; i < builds.size(); ++i) {
    Contestant& entered =
        field.emplace_back(Contestant{group.cases[i], builds[i], group.cases[i].result});
    if (!entered.live()) continue;
    entered.Log(builds[i].result.log());
    if (builds[i].status != v1::CASE_STATUS_OK) entered.End(builds[i].status, builds[i].message);
    if (entered.lacks_compiler()) {
      Warn(entered.result, v1::Warning::KIND_NO_COMPILER,
           "No gate passes while the daemon's host lacks a compiler that it may need. Run "
           "`gpubench doctor`.");
    }
  }
  return field;
}

Contestants LiveOn(v1::Side side, std::span<Contestant> field) {
  Contestants live;
  for (Contestant& contestant : field) {
    if (contestant.live() && contestant.plan.side == side) live.push_back(&contestant);
  }
  return live;
}

Contestant* ReferenceOf(v1::Side side, std::span<Contestant> field) {
  Contestant* first = nullptr;
  for (Contestant* contestant : LiveOn(side, field)) {
    const std::optional<int>& rank = contestant->plan.reference_rank;
    if (rank && (first == nullptr || rank < first->plan.reference_rank)) first = contestant;
  }
  return first;
}

Contestant* BaselineOf(const Contestant& current, std::span<Contestant> field) {
  for (Contestant* other : LiveOn(v1::SIDE_BASELINE, field)) {
    if (other->plan.reported && other->result.name() == current.result.name()) return other;
  }
  return nullptr;
}

}  // namespace gpubench::measure
