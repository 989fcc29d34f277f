// What a kind of device must provide. Everything else in a worker is the same for all kinds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "gpubench/worker/worker.pb.h"
#include "proto/common/units.h"
#include "server/worker/runtime/elements.h"

namespace gpubench::worker {

// Thrown for whatever the daemon should hear of as a wire::Failure. Any other exception is
// reported as KIND_INTERNAL.
class Failure : public std::runtime_error {
 public:
  Failure(wire::Failure::Kind kind, const std::string& message)
      : std::runtime_error(message), kind_(kind) {}

  wire::Failure::Kind kind() const { return kind_; }

 private:
  wire::Failure::Kind kind_;
};

// A place in a device's memory.
using Address = std::uint64_t;

// Owns an allocation, whose start is aligned to 256 bytes.
class Memory {
 public:
  virtual ~Memory() = default;
  virtual Address address() const = 0;
};

// One timed sample.
struct Sample {
  // Of all its launches together.
  Seconds time;
  std::optional<float> clock_hz;
  // With the kernel timer: the time of each kernel, by name.
  std::map<std::string, Seconds> kernels = {};
  // With the kernel timer: whether the gaps between its kernels may hold the host's delays.
  bool includes_host = false;
  // Whether it only served to set the timer up, and must be taken again.
  bool is_discarded = false;
};

// A loaded wire::Program, bound to its buffers. Every call returns with the device idle, so that a
// fault is thrown by the call that caused it.
class Program {
 public:
  virtual ~Program() = default;

  // Copies `value` to the start of the artifact's symbol of that index, which has room for it.
  virtual void SetSymbol(int index, std::span<const std::byte> value) = 0;
  // Runs the setup call, if there is one. The inputs hold the values of `seed`.
  virtual void Setup(std::uint64_t seed) = 0;
  // Runs the calls once, untimed.
  virtual void Run() = 0;
  // Likewise. What `next` asks of the device takes effect just where the timer would have stopped.
  virtual void RunThen(const std::function<void()>& next) {
    Run();
    next();
  }
  // Likewise, and tells `observe` just when the calls begin and have ended.
  virtual void RunObserved(const std::function<void(bool is_running)>& observe) {
    observe(true);
    Run();
    observe(false);
  }
  // Times `launches` runs on the program's timer, in cold mode after a flush. Run() came before.
  virtual Sample Time(v1::Mode mode, std::uint32_t launches) = 0;
};

class Device;

// Where a load's buffers are, as one program sees them: it may have converted or host copies.
struct Bindings {
  const Device& device;
  const google::protobuf::RepeatedPtrField<wire::Buffer>& buffers;
  std::span<const Address> addresses;
};

// Work on one stream that is captured once, as a CUDA graph, and can then be queued at one go.
class Replayable {
 public:
  virtual ~Replayable() = default;

  // Captures what `queue` puts on the stream. The capture is over when this returns or throws.
  virtual void Capture(const std::function<void()>& queue) = 0;
  virtual void Replay() = 0;
};

// Code that is in this process already, and puts its work on Device::stream().
struct Callbacks {
  std::function<void()> setup;
  std::function<void()> call;
  // Set if the code's framework must make its graphs itself.
  std::function<std::unique_ptr<Replayable>()> make_graph = {};
};

// An open device. Its operations take effect in the order of the calls, and accept a count of 0.
class Device {
 public:
  virtual ~Device() = default;

  // Null if there is not enough memory. `bytes` is above zero.
  virtual std::unique_ptr<Memory> Allocate(std::uint64_t bytes) = 0;
  virtual void Upload(Address to, std::span<const std::byte> from) = 0;
  virtual void Download(std::span<std::byte> to, Address from) = 0;
  virtual void Copy(Address to, Address from, std::uint64_t bytes) = 0;

  // These five apply the functions of elements.h to `count` elements.
  virtual void Fill(Address at, std::uint64_t count, const elements::Pattern& pattern) = 0;
  virtual void Convert(Address to, elements::Type to_type, Address from, elements::Type from_type,
                       std::uint64_t count) = 0;
  // Finds the elements whose bits are not what Fill() would write.
  virtual elements::Differences Verify(Address at, std::uint64_t count,
                                       const elements::Pattern& pattern) = 0;
  virtual elements::Differences Compare(Address actual, Address expected, std::uint64_t count,
                                        const elements::Tolerance& tolerance) = 0;
  virtual elements::Totals Reduce(Address at, std::uint64_t count, elements::Type type,
                                  std::uint8_t poison) = 0;

  // The bytes of a CUtensorMap for elements that begin at `address`.
  virtual std::vector<std::byte> EncodeTensorMap(const wire::Argument::TensorMap& /*map*/,
                                                 wire::Type /*type*/, Address /*address*/) const {
    throw Failure(wire::Failure::KIND_UNSUPPORTED, "A tensor map needs a GPU.");
  }

  // The program's arguments fit the artifact. Runs none of its calls.
  virtual std::unique_ptr<Program> Load(const wire::Program& program,
                                        const wire::Artifact& artifact,
                                        const Bindings& bindings) = 0;
  // Runs and times these in place of the program's calls.
  virtual std::unique_ptr<Program> Adopt(const wire::Program& program, Callbacks callbacks) = 0;
  // The worker's own. Null on the cpu device.
  virtual void* stream() const { return nullptr; }

  // Runs a small kernel and, if asked, measures the timer and the memory.
  virtual v1::Calibration Probe(bool calibrate) = 0;
  // Adds the state at this moment to `state`. Called after each turn.
  virtual void Observe(wire::DeviceState& state) = 0;
  // Tells a profiler, if one is attached, to start or to stop.
  virtual void SetProfiling(bool /*on*/) {}
};

// The content of a blob that the daemon has sent.
using BlobReader = std::function<std::string_view(const std::string& digest)>;

// The entry points of a kind of device.
struct Backend {
  // Appends its devices, notices and toolchain.
  void (*describe)(const wire::DescribeRequest& request, wire::DescribeReply& reply);
  // Of `seconds`, it sets only what FinishEach() does.
  wire::BuildResult (*build)(const wire::BuildSpec& spec, const BlobReader& blobs);
  // Takes a v1::Device's id.
  std::unique_ptr<Device> (*open)(const std::string& id);
};

// In cpu/.
Backend CpuBackend();
// In cuda/. In a build without the CUDA Toolkit, it has no devices and says why.
Backend CudaBackend();
// In cuda/. The path of a program on PATH, or else in the toolkit. Throws Error if there
// is none.
std::string CudaTool(const std::string& name);
// In cuda/.
wire::CensusReply TakeCensus(const std::string& uuid);
// In cuda/.
wire::DisassembleReply Disassemble(const wire::DisassembleRequest& request);

}  // namespace gpubench::worker
