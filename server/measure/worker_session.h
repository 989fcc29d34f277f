// A group's conversation with one of its workers, and the blame for whatever goes wrong in it.
#pragma once

#include <cstdint>
#include <exception>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/measure/case_state.h"
#include "server/measure/measure.h"

namespace gpubench::measure {

// Thrown when a case has ended in a way that may have harmed the others, or that changes what they
// are compared with. The group then starts again without it.
class StartAgain : public std::exception {};

// What a group is measured with.
struct GroupContext {
  const Group& group;
  std::span<CaseState> cases;
  pool::Lease& lease;
  const Settings& settings;
};

enum class Buffers : std::uint8_t { kFresh, kKept };

// Every request may throw StartAgain, after it has ended the culprit.
class WorkerSession {
 public:
  // Serves the cases that have this interpreter, which is null for all that are not Python.
  WorkerSession(const GroupContext& context, const Interpreter* python)
      : context_(context), python_(python) {}

  bool Serves(const CaseState& state) const { return state.plan.interpreter.get() == python_; }

  // Chooses the programs for the requests to come, and gives the index of each in those. Fresh
  // buffers are those of all its live cases. Python keeps its buffers, whose addresses its modules
  // may remember, and its programs where it can, since their setups may take long.
  std::vector<std::uint32_t> Assign(const CaseStates& programs, Buffers buffers);

  // Starts the worker and loads those programs, as far as that is still or again needed.
  void Ready();

  // After Ready().
  pool::Outcome Ask(wire::Request request);

  // Makes the next load go to a new process.
  void EndWorker();

  // Frees the device's memory for whoever has the next lease.
  void Clear();

  // Which of a ReferenceTransfer's reference_versions the worker has; 0 once it has lost its
  // buffers.
  int reference_version() const { return reference_version_; }
  void set_reference_version(int number) { reference_version_ = number; }

 private:
  enum class Doing : std::uint8_t { kLoading, kFirstCalls, kRunning };

  std::string Name() const { return python_ != nullptr ? python_->name : ""; }
  bool Lives() const;
  void Forget();
  CaseStates Live() const;
  void StartPython();
  void Load();
  void Unload();
  pool::Outcome Ask(pool::Call call);
  Seconds PatienceFor(const CaseState& state, Doing doing) const;
  [[noreturn]] void Blame(const pool::Outcome& outcome, Doing doing);
  [[noreturn]] void Abandon();
  void SkipLargest(const std::string& message);

  const GroupContext context_;
  const Interpreter* const python_;
  CaseStates assigned_;
  bool is_ready_ = false;
  bool wants_fresh_buffers_ = false;
  // Whether a check has left other values in the buffers than the run's seed gives.
  bool is_reseeded_ = false;
  CaseStates loaded_;
  // Empty while the worker has none.
  std::optional<google::protobuf::RepeatedPtrField<wire::Buffer>> buffers_;
  int reference_version_ = 0;
  int unexplained_ = 0;
};

// The group's buffers, with no elements in those that none of `cases` has.
google::protobuf::RepeatedPtrField<wire::Buffer> NeededBuffers(const Group& group,
                                                               const CaseStates& cases);

// Also adds the blobs that it names to `call`.
wire::LoadRequest LoadOf(const GroupContext& context, const CaseStates& programs,
                         const google::protobuf::RepeatedPtrField<wire::Buffer>& buffers,
                         pool::Call& call);

}  // namespace gpubench::measure
