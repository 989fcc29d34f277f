// A group's workers, as if they were one: that of the compiled kinds, and one for each interpreter.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "server/measure/reference_transfer.h"
#include "server/measure/worker_session.h"

namespace gpubench::measure {

// Every request may throw StartAgain, after it has ended the culprit.
class GroupWorkers {
 public:
  // All that `context` refers to must outlive it.
  explicit GroupWorkers(const GroupContext& context);

  const GroupContext& context() const { return context_; }
  const Group& group() const { return context_.group; }
  std::span<CaseState> cases() const { return context_.cases; }
  pool::Lease& lease() const { return context_.lease; }
  const Settings& settings() const { return context_.settings; }

  // Loads these programs in place of those before; their places in the list are their indices in
  // requests. A worker that has no buffers yet allocates them under kKept too.
  void Load(const CaseStates& programs, Buffers buffers);

  // On a GPU that takes one process at a time, a program's worker starts only when it is needed.
  // This does that now.
  void Ready(std::uint32_t program);

  // Compares with the copies in the request's slot, whichever worker has kept them. With `keeps`,
  // the slot gets a new version instead.
  wire::CheckReply Check(wire::CheckRequest request, bool keeps);

  // As ReferenceTransfer::version().
  int KeptVersion(std::uint32_t slot) { return TransferOf(slot).version(); }
  // Frees the slot in all workers.
  void DropKept(std::uint32_t slot);

  // The name of an output that the program writes after it has returned; empty if there is none.
  std::string Watch(wire::WatchRequest request);

  // The case that was loaded as this program.
  CaseState& Loaded(std::uint32_t program) const { return *places_.at(program).state; }
  // Whether another loaded program could write to this one's buffers.
  bool SharesWorker(std::uint32_t program) const;

  // On a GPU that takes one process at a time, moves each worker's turns together.
  void Arrange(wire::SampleRequest& request) const;

  // `printed` is set to whether the programs printed anything.
  wire::SampleReply Sample(const wire::SampleRequest& request, bool* printed = nullptr);

  // Runs these programs, which are of one session, under the tool that `request` names. The outcome
  // is the caller's to judge.
  pool::Outcome Examine(const CaseStates& programs, wire::ExamineRequest request, Seconds patience);

  // Not null for a case that has been live.
  WorkerSession* SessionOf(const CaseState& state) const;

  // These two make the next load go to a new process. They save the copies that the old one kept.
  void EndNativeWorker() { End(*sessions_.front()); }
  void EndWorkerOf(const CaseState& state) { End(*SessionOf(state)); }

  // Frees the device's memory for whoever has the next lease.
  void Clear();

 private:
  // Where a loaded program is.
  struct Place {
    CaseState* state;
    WorkerSession* session;
    std::uint32_t index;
  };

  bool OneAtATime() const { return lease().device().exclusive_process(); }
  void End(WorkerSession& session);
  ReferenceTransfer& TransferOf(std::uint32_t slot);
  void SupplyFor(const wire::CheckRequest& request, WorkerSession& session);
  void AddState(const wire::DeviceState& seen, wire::DeviceState& all) const;

  const GroupContext context_;
  // The first is that of the unnamed worker, which every lease may have.
  std::vector<std::unique_ptr<WorkerSession>> sessions_;
  std::vector<Place> places_;
  std::map<std::uint32_t, ReferenceTransfer> transfers_;
};

}  // namespace gpubench::measure
