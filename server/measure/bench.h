// A group's conversation with its worker, and the blame for whatever goes wrong in it.
#pragma once

#include <cstdint>
#include <exception>
#include <span>
#include <string>

#include "server/measure/contestant.h"
#include "server/measure/measure.h"

namespace gpubench::measure {

// Thrown when a case has ended in a way that may have harmed the others, or that changes what they
// are compared with. The group then starts again without it.
class StartAgain : public std::exception {};

// Every request may throw StartAgain, after it has ended the culprit.
class Bench {
 public:
  enum class Buffers : std::uint8_t { kFresh, kKept };

  // All must outlive it.
  Bench(const Group& group, std::span<Contestant> field, pool::Lease& lease,
        const Settings& settings)
      : group_(group), field_(field), lease_(lease), settings_(settings) {}

  const Group& group() const { return group_; }
  std::span<Contestant> field() const { return field_; }
  pool::Lease& lease() const { return lease_; }
  const Settings& settings() const { return settings_; }

  // Loads these programs in place of those before; their places in the list are their indices in
  // requests. Fresh buffers are those of all live cases. Without any, kKept allocates too.
  void Load(const Contestants& programs, Buffers buffers);

  wire::CheckReply Check(const wire::CheckRequest& request);

  // `printed` is set to whether the programs printed anything.
  wire::SampleReply Sample(const wire::SampleRequest& request, bool* printed = nullptr);

  // Runs these programs under the tool that `request` names. The outcome is the caller's to judge.
  pool::Outcome Examine(const Contestants& programs, wire::ExamineRequest request,
                        Seconds patience);

  // Makes the next load go to a new process.
  void EndWorker();

  // Frees the device's memory for whoever has the next lease.
  void Clear();

 private:
  using BufferSpecs = google::protobuf::RepeatedPtrField<wire::Buffer>;

  // Also adds the blobs that it names to `call`.
  wire::LoadRequest LoadOf(const Contestants& programs, const BufferSpecs& buffers,
                           pool::Call& call) const;
  void Unload();
  pool::Outcome Ask(pool::Call call, Seconds least_patience);
  [[noreturn]] void Blame(const pool::Outcome& outcome);
  void SkipLargest(const std::string& message);

  const Group& group_;
  std::span<Contestant> field_;
  pool::Lease& lease_;
  const Settings& settings_;
  Contestants loaded_;
  // Empty while the worker has none.
  std::optional<BufferSpecs> buffers_;
  int unexplained_ = 0;
};

}  // namespace gpubench::measure
