// One loaded program at work on its buffers.
#pragma once

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "server/worker/outputs.h"

namespace gpubench::worker {

// A wire::Program on a device. `buffers` are all of the load's, and outlive it.
class Trial {
 public:
  using Loader = std::function<std::unique_ptr<Program>(const wire::Program&, const Bindings&)>;

  // Checks its arguments, loads the program, fills its symbols and runs its setup. The buffers hold
  // the values of `seed`.
  Trial(Device& device, wire::Program spec, const wire::Artifact& artifact,
        std::span<Buffer> buffers, std::uint64_t seed);
  Trial(Device& device, wire::Program spec, const Loader& load, std::span<Buffer> buffers,
        std::uint64_t seed, std::vector<wire::Layout> symbol_layouts = {});

  // Null unless the program is Python.
  python::Function* function() const { return function_; }

  wire::CheckReply Check(const wire::CheckRequest& request, Kept& kept);
  // `seed` serves if the turn has none.
  wire::SampleReply::Turn Sample(v1::Mode mode, const wire::SampleRequest::Turn& turn,
                                 std::uint64_t seed, Kept& kept);
  wire::WatchReply Watch(const wire::WatchRequest& request);
  // Runs it once, untimed.
  void Run();
  // Runs it twice, so that what it does only at first stays out of the profile.
  void Profile();

 private:
  // A buffer with its guard bands, in the host's memory.
  struct HostCopy {
    Address device;
    std::size_t size;
    std::unique_ptr<std::byte, decltype(&std::free)> bytes;
  };

  Buffer& At(std::uint32_t index);
  // The converted copy if the program has one, and otherwise the buffer itself.
  Buffer& SeenAt(std::uint32_t index);
  Address AddHostCopy(const Buffer& buffer);
  // These two bring the buffers' values to the program's own copies, and its outputs back.
  void CopyIn();
  void CopyOut();
  void Inspect(std::uint32_t index, wire::BufferReport& report);
  void Restore();
  void FillSymbols();
  void Prepare(std::uint64_t seed);
  // Gives the inputs the values of `seed`, and does no more than the program needs for those. Says
  // whether that has taken an untimed run.
  bool Renew(std::uint64_t seed, wire::Renewal renewal);
  void Rehearse();
  Outputs OutputsWith(Kept& kept) { return {device_, buffers_, function_, kept}; }
  // The `inout` buffers whose comparison cannot tell the expected update from none.
  std::set<std::uint32_t> PassingUntouched(const wire::CheckRequest& request, Kept& kept);
  void SpoilOutputs(const wire::TimedCheck& check);
  void CheckSample(const wire::TimedCheck& check, Kept& kept, wire::SampleReply::Turn& turn);

  Device& device_;
  wire::Program spec_;
  std::span<Buffer> buffers_;
  google::protobuf::RepeatedPtrField<wire::Buffer> buffer_specs_;
  std::vector<Address> addresses_;
  std::vector<HostCopy> host_copies_;
  std::map<std::uint32_t, Buffer> converted_;
  std::vector<wire::Layout> symbol_layouts_;
  std::unique_ptr<Program> program_;
  python::Function* function_ = nullptr;
  // The seed for which the symbols were filled and the setup ran.
  std::optional<std::uint64_t> prepared_;
  bool has_run_ = false;
};

}  // namespace gpubench::worker
