// A group's conversation with one of its workers, and the blame for whatever goes wrong in it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "server/measure/case_state.h"

namespace gpubench::measure {

enum class Buffers : std::uint8_t { kFresh, kKept };

// The virtual methods are what differs by kind. Every request may throw StartAgain, after it has
// ended the culprit.
class WorkerSession {
 public:
  virtual ~WorkerSession() = default;

  // Tells its worker from the lease's others.
  const std::string& name() const { return name_; }

  virtual bool Serves(const Case& plan) const = 0;

  // Adds to a request to examine `first` and others of its cases what its kind needs besides their
  // loads.
  virtual void PrepareForTool(const CaseState& /*first*/, wire::ExamineRequest& /*request*/,
                              pool::Call& /*call*/) {}

  // Has the last word on a case that it serves, once the group is measured.
  virtual void Conclude(CaseState& /*state*/) const {}

  // Chooses the programs for the requests to come, and gives the index of each in those. Fresh
  // buffers are those of all its live cases.
  std::vector<std::uint32_t> Assign(const CaseStates& programs, Buffers buffers);

  // Starts the worker and loads those programs, as far as that is still or again needed.
  void Ready();

  // After Ready().
  pool::Outcome Ask(wire::Request request);

  // Makes the next load go to a new process.
  void EndWorker();

  // None of its new processes is a fork from now on. Forks share an address layout.
  void AvoidForks() { avoids_forks_ = true; }

  // Frees the device's memory for whoever has the next lease.
  void Clear();

  // A request to load `programs`, with the buffers that `users` have. The blobs that it names are
  // added to `call`.
  wire::LoadRequest LoadOf(const CaseStates& programs, const CaseStates& users,
                           pool::Call& call) const;

  // Which outputs of a slot's ReferenceTransfer the worker has; 0 if none.
  int kept_version(std::uint32_t slot) const;
  void set_kept_version(std::uint32_t slot, int version) { kept_versions_[slot] = version; }

 protected:
  // Loading and unloading get at least this long, however short the case's `timeout` is.
  static constexpr Seconds kLeastLoadTime{2};

  // How long a case may take, with the words for one that takes longer.
  struct TimeLimit {
    Seconds seconds;
    const char* subject = "It";
    const char* key = "timeout";
  };

  WorkerSession(const GroupContext& context, std::string name)
      : context_(context), name_(std::move(name)) {}

  // Those of its cases that have not ended.
  CaseStates Live() const;
  bool avoids_forks() const { return avoids_forks_; }
  bool has_buffers() const { return buffer_users_.has_value(); }
  // Whether a request has left other values in the buffers than the run's seed gives.
  bool is_reseeded() const { return is_reseeded_; }
  // Ends the worker, and throws StartAgain.
  [[noreturn]] void Abandon(CaseStates culprits);

  const GroupContext context_;

 private:
  // Whether it never takes fresh buffers, and loads programs again only where it must.
  virtual bool KeepsWhatIsLoaded() const { return false; }
  // Comes before the first request to a new worker, which is to load `first`.
  virtual void Start(const CaseState& /*first*/) {}
  // Adds what the plan's program lacks.
  virtual void Complete(const CaseState& state, wire::Program& program, pool::Call& call) const = 0;
  // Takes note of a program that has loaded.
  virtual void Accept(const wire::LoadReply::Loaded& /*loaded*/, CaseState& /*state*/) const {}
  virtual TimeLimit LimitOf(const Case& plan, const wire::Request& request) const = 0;
  // Whether the worker should wait for the run's next group.
  virtual bool IsWorthKeeping() const = 0;

  bool Lives() const;
  void Forget();
  void Load();
  void Unload();
  pool::Outcome Ask(pool::Call call);
  [[noreturn]] void Blame(const pool::Outcome& outcome, const std::vector<TimeLimit>& limits);
  void SkipLargest(const wire::Failure& failure);

  const std::string name_;
  CaseStates assigned_;
  bool avoids_forks_ = false;
  bool is_ready_ = false;
  bool wants_fresh_buffers_ = false;
  bool is_reseeded_ = false;
  CaseStates loaded_;
  // The cases whose buffers the worker has. Unset while it has none.
  std::optional<CaseStates> buffer_users_;
  std::map<std::uint32_t, int> kept_versions_;
  int unexplained_ = 0;
};

// For Kind::new_session.
template <typename Session>
std::unique_ptr<WorkerSession> NewSession(const GroupContext& context, const Case& plan) {
  return std::make_unique<Session>(context, plan);
}

}  // namespace gpubench::measure
