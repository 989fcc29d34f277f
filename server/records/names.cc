#include "server/records/names.h"

#include <fmt/ranges.h>
#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/plan/aliases.h"
#include "server/records/refs.h"
#include "storage/names.h"

namespace gpubench::records {
namespace {

constexpr int kMaxMoves = 1000;
constexpr std::size_t kMaxAliases = 1000;
constexpr std::size_t kMaxAliasBytes = 1000;

v1::Pin Move(storage::Database& db, const access::Caller& caller, v1::Pin pin,
             std::int64_t run_id) {
  pin.set_run_id(run_id);
  pin.set_moved_by(caller.name());
  *pin.mutable_moved() = google::protobuf::util::TimeUtil::GetCurrentTime();
  pin = storage::MovePin(db, std::move(pin));
  spdlog::info("run={} user={:?} pinned as {:?}, in place of run {}", run_id, caller.name(),
               pin.name(), pin.previous_run_id());
  return pin;
}

std::string ProjectOr(storage::Database& db, const access::Caller& caller,
                      const std::string& project) {
  const std::optional<std::string> named = caller.Within(project);
  return named ? *named : ResolveRun(db, caller, {}).project();
}

}  // namespace

bool FitsModel(const std::string& part, const std::string& model) {
  return Lower(model).find(Lower(part)) != std::string::npos;
}

v1::SetPinResponse SetPin(storage::Database& db, const access::Caller& caller,
                          const v1::SetPinRequest& request) {
  if (!IsPinName(request.name())) {
    throw Invalid(
        R"(A pinned name starts with a letter, has up to 100 letters, digits and "_-./", and is )"
        "not latest or previous.");
  }
  const v1::Run run = ResolveRun(db, caller, request.run());
  if (run.state() != v1::RUN_STATE_FINISHED) {
    throw Error(Code::kFailedPrecondition, "Run {} is {}, and only a finished run can be pinned.",
                run.id(), Word(run.state()));
  }
  v1::Pin pin;
  pin.set_name(request.name());
  pin.set_project(run.project());
  pin.set_device_model(run.device_model());
  v1::SetPinResponse response;
  *response.mutable_pin() = Move(db, caller, pin, run.id());
  return response;
}

v1::RemovePinResponse RemovePin(storage::Database& db, const access::Caller& caller,
                                const v1::RemovePinRequest& request) {
  std::vector<std::string> names;
  std::vector<v1::Pin> found;
  std::vector<std::string> places;
  for (const v1::Pin& pin : storage::FindPins(db, caller.Within(request.project()))) {
    if (!FitsModel(request.device_model(), pin.device_model())) continue;
    names.push_back(pin.name());
    if (pin.name() != request.name()) continue;
    found.push_back(pin);
    places.push_back(fmt::format("{} on {}", pin.project(), pin.device_model()));
  }
  if (found.empty())
    throw Error(Code::kNotFound, "{}",
                UnknownName("baseline", request.name(), "pinned names", names));
  if (found.size() > 1) {
    throw Invalid("{} is pinned for {}. Choose one with --project or --device.", request.name(),
                  fmt::join(places, ", and for "));
  }
  v1::RemovePinResponse response;
  *response.mutable_pin() = Move(db, caller, found[0], 0);
  return response;
}

v1::ListPinsResponse ListPins(storage::Database& db, const access::Caller& caller,
                              const v1::ListPinsRequest& request) {
  const auto project = caller.Within(request.project());
  const std::vector<v1::Pin> pins = request.moves() ? storage::FindPinMoves(db, project, kMaxMoves)
                                                    : storage::FindPins(db, project);
  v1::ListPinsResponse response;
  response.mutable_pins()->Add(pins.begin(), pins.end());
  return response;
}

v1::SetAliasResponse SetAlias(storage::Database& db, const access::Caller& caller,
                              const v1::SetAliasRequest& request) {
  const v1::Alias& alias = request.alias();
  if (alias.old_name().empty() || alias.ByteSizeLong() > kMaxAliasBytes) {
    throw Invalid("An alias needs an old name, and may have {} bytes at most.", kMaxAliasBytes);
  }
  v1::SetAliasResponse response;
  response.set_project(ProjectOr(db, caller, request.project()));
  const std::string& project = response.project();
  const std::vector<v1::Alias> aliases = storage::FindAliases(db, project);
  if (alias.new_name().empty()) {
    if (storage::RemoveAlias(db, project, alias.old_name())) return response;
    throw Error(Code::kNotFound, "{} has no alias in the project {}.", alias.old_name(), project);
  }
  if (aliases.size() >= kMaxAliases)
    throw Invalid("A project may have {} aliases. Remove one first.", kMaxAliases);
  if (std::ranges::count(Aliases(aliases).Lineage(alias.new_name()), alias.old_name()) > 0) {
    throw Invalid("{} already leads to {}, so this alias would go in a circle.", alias.new_name(),
                  alias.old_name());
  }
  storage::PutAlias(db, project, alias);
  return response;
}

v1::ListAliasesResponse ListAliases(storage::Database& db, const access::Caller& caller,
                                    const v1::ListAliasesRequest& request) {
  v1::ListAliasesResponse response;
  response.set_project(ProjectOr(db, caller, request.project()));
  for (v1::Alias& alias : storage::FindAliases(db, response.project()))
    *response.add_aliases() = std::move(alias);
  return response;
}

}  // namespace gpubench::records
