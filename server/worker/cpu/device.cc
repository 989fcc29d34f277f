// The cpu device's memory, and its entry points.
#include <sys/utsname.h>

#include <algorithm>
#include <array>
#include <boost/container_hash/hash.hpp>
#include <cstring>
#include <utility>

#include "proto/common/error.h"
#include "proto/common/findings.h"
#include "proto/common/spawn.h"
#include "server/worker/base/host_compiler.h"
#include "server/worker/cpu/compiler.h"
#include "server/worker/cpu/host.h"
#include "server/worker/cpu/pages.h"
#include "server/worker/cpu/program.h"
#include "server/worker/cpu/timer.h"
#include "server/worker/runtime/machine.h"

namespace gpubench::worker {
namespace {

using elements::Bits;

std::byte* Pointer(Address address) { return reinterpret_cast<std::byte*>(address); }

// With the type as a constant, the loop is several times as fast. Timed calls are checked by it.
template <std::size_t kType>
[[gnu::flatten]] elements::Differences CompareAs(const std::byte* actual, const std::byte* expected,
                                                 std::uint64_t count,
                                                 elements::Tolerance tolerance) {
  tolerance.type = static_cast<elements::Type>(kType);
  elements::Differences found;
  for (Bits i = 0; i < count; ++i) {
    elements::Compare(found, elements::Read(actual, i, tolerance.type),
                      elements::Read(expected, i, tolerance.type), i, tolerance);
  }
  return found;
}

template <std::size_t... kTypes>
constexpr auto ComparisonsOf(std::index_sequence<kTypes...> /*types*/) {
  return std::array{&CompareAs<kTypes>...};
}

// Pages that count against a budget for as long as they exist.
class Allocation : public Memory {
 public:
  Allocation(std::unique_ptr<Pages> pages, std::uint64_t bytes, std::uint64_t& budget)
      : pages_(std::move(pages)), bytes_(bytes), budget_(budget) {
    budget_ -= bytes_;
  }
  ~Allocation() override { budget_ += bytes_; }

  Address address() const override { return pages_->address(); }

 private:
  std::unique_ptr<Pages> pages_;
  std::uint64_t bytes_;
  std::uint64_t& budget_;
};

class CpuDevice : public Device {
 public:
  std::unique_ptr<Memory> Allocate(std::uint64_t bytes) override {
    auto pages = bytes <= budget_ ? Pages::Map(bytes) : nullptr;
    return pages ? std::make_unique<Allocation>(std::move(pages), bytes, budget_) : nullptr;
  }

  void Upload(Address to, std::span<const std::byte> from) override {
    std::ranges::copy(from, Pointer(to));
  }

  void Download(std::span<std::byte> to, Address from) override {
    std::copy_n(Pointer(from), to.size(), to.data());
  }

  void Copy(Address to, Address from, std::uint64_t bytes) override {
    std::copy_n(Pointer(from), bytes, Pointer(to));
  }

  void Fill(Address at, std::uint64_t count, const elements::Pattern& pattern) override {
    if (pattern.kind == elements::Pattern::Kind::kByte) {
      std::memset(Pointer(at), pattern.byte, count * elements::SizeOf(pattern.type));
      return;
    }
    for (Bits i = 0; i < count; ++i) {
      elements::Write(Pointer(at), i, pattern.type, elements::Generate(pattern, i));
    }
  }

  void Convert(Address to, elements::Type to_type, Address from, elements::Type from_type,
               std::uint64_t count) override {
    for (Bits i = 0; i < count; ++i) {
      const Bits bits = elements::Read(Pointer(from), i, from_type);
      elements::Write(Pointer(to), i, to_type, elements::Convert(bits, from_type, to_type));
    }
  }

  elements::Differences Verify(Address at, std::uint64_t count,
                               const elements::Pattern& pattern) override {
    elements::Differences found;
    for (Bits i = 0; i < count; ++i) {
      if (elements::Read(Pointer(at), i, pattern.type) != elements::Generate(pattern, i))
        elements::AddFailure(found, i);
    }
    return found;
  }

  elements::Differences Compare(Address actual, Address expected, std::uint64_t count,
                                const elements::Tolerance& tolerance) override {
    static constexpr auto kByType = ComparisonsOf(std::make_index_sequence<wire::Type_ARRAYSIZE>());
    return kByType.at(static_cast<std::size_t>(tolerance.type))(Pointer(actual), Pointer(expected),
                                                                count, tolerance);
  }

  elements::Totals Reduce(Address at, std::uint64_t count, elements::Type type,
                          std::uint8_t poison) override {
    elements::Totals totals;
    for (Bits i = 0; i < count; ++i) {
      elements::Add(totals, elements::Read(Pointer(at), i, type), i, type, poison);
    }
    return totals;
  }

  std::unique_ptr<Program> Load(const wire::Program& program, const wire::Artifact& artifact,
                                const Bindings& bindings) override {
    return LoadCpuProgram(program, artifact, bindings);
  }

  std::unique_ptr<Program> Adopt(const wire::Program& /*program*/, Callbacks callbacks) override {
    return AdoptCpuProgram(std::move(callbacks));
  }

  v1::Calibration Probe(bool calibrate) override { return ProbeCpu(calibrate); }
  void Observe(wire::DeviceState& /*state*/) override {}

 private:
  // Linux grants more than it has, and kills some process when the pages are touched.
  std::uint64_t budget_ = AvailableBytes() / 4 * 3;
};

std::string ProcessorName() {
  const std::string name = ProcValue("/proc/cpuinfo", "model name");
  utsname system{};
  ::uname(&system);
  return name.empty() ? fmt::format("{} processor", &system.machine[0]) : name;
}

// Changes with the worker's own program and with each header that it supplies.
std::size_t WorkerFingerprint() {
  std::vector<std::filesystem::path> files = {"/proc/self/exe"};
  for (const auto& entry : std::filesystem::recursive_directory_iterator(RuntimeFolder())) {
    if (entry.is_regular_file()) files.push_back(entry.path());
  }
  std::sort(files.begin() + 1, files.end());
  std::size_t hash = 0;
  for (const std::filesystem::path& file : files)
    boost::hash_combine(hash, std::hash<std::string>()(ReadFile(file)));
  return hash;
}

v1::Finding DiagnoseHostCompiler() {
  const std::string why = WhyNoHostCompiler();
  if (why.empty())
    return Fine("compilers",
                fmt::format("{} at {}.", HostCompilerName(), FindOnPath("g++").string()));
  return Problem("compilers", "The cpu device and nvcc cannot compile. " + why,
                 HostCompilerInstallCommand());
}

void DescribeCpu(const wire::DescribeRequest& request, wire::DescribeReply& reply) {
  if (request.diagnose() && request.compilers_only())
    *reply.add_findings() = DiagnoseHostCompiler();
  v1::Device& device = *reply.add_devices();
  device.set_id("cpu");
  device.set_arch("cpu");
  device.set_model(ProcessorName());
  device.set_memory_bytes(MemoryBytes());
  device.set_sms(cpu::kMultiprocessors);
  device.set_shared_bytes(cpu::kMaxSharedBytes);
  device.set_l2_bytes(L2Bytes());
  // The processor's features decide what -march=native means.
  const std::string features =
      ProcValue("/proc/cpuinfo", "flags") + ProcValue("/proc/cpuinfo", "Features");
  *reply.mutable_toolchain() +=
      fmt::format("cpu: {}, worker {:x}, {} {:x}\n", CpuCompilerVersion(), WorkerFingerprint(),
                  device.model(), std::hash<std::string>()(features));
}

}  // namespace

Backend CpuBackend() {
  return {.describe = DescribeCpu,
          .build = BuildForCpu,
          .open = [](const std::string&) -> std::unique_ptr<Device> {
            return std::make_unique<CpuDevice>();
          }};
}

}  // namespace gpubench::worker
