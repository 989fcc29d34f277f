// The fake driver stands in for the worker's own kernels. Here their very source runs, on the cpu
// device, and must agree with that device's plain loops.
#include "server/worker/base/workspace.h"
#include "server/worker/cuda/kernels/signals.h"
#include "server/worker/cuda/toolkit.h"
#include "server/worker/device.h"
#include "tests/support.h"

namespace gpubench::worker {
namespace {

using elements::Type;

// Several turns of the grid, and a ragged end.
constexpr std::uint64_t kCount = 2003;
constexpr std::uint32_t kBlocks = 3;

class OwnKernels : public testing::Test {
 protected:
  enum Entry : std::uint8_t { kFill, kVerify, kCompare, kReduce };
  enum Slot : std::uint8_t { kData, kExpected, kRule, kParts };

  void SetUp() override {
    auto spec = Parse<wire::BuildSpec>(R"(
        arch: "cpu" source: "elements.cu" options: "-ffp-contract=off"
        entries: ["gpubench_fill", "gpubench_verify", "gpubench_compare", "gpubench_reduce"])");
    std::map<std::string, std::string> files;
    spec.add_options("-I" + RuntimeFolder().string());
    for (const std::string name : {"elements.cu", "signals.h"}) {
      *spec.add_files() = Parse<v1::File>(fmt::format("path: '{0}' digest: '{0}'", name));
      files[name] = ReadFile(cuda::SharedFile(name));
    }
    const wire::BuildResult result = CpuBackend().build(
        spec, [&](const std::string& name) -> std::string_view { return files.at(name); });
    ASSERT_EQ(result.outcome(), wire::BuildResult::OUTCOME_BUILT) << result.log();
    artifact = result.artifact();
    for (int slot = kData; slot <= kParts; ++slot) {
      at.push_back(memory.emplace_back(device->Allocate(8 * (kCount + 1)))->address());
      *buffers.Add() = Parse<wire::Buffer>("type: TYPE_U8 role: ROLE_SCRATCH");
    }
  }

  static std::string Pointer(Slot slot) { return fmt::format("arguments {{ buffer: {} }}", +slot); }
  static std::string Number(const char* type, std::uint64_t value) {
    return fmt::format("arguments {{ scalar {{ type: TYPE_{} value: {} }} }}", type, value);
  }

  template <typename Value>
  void Put(Address address, const Value& value) {
    device->Upload(address, std::as_bytes(std::span(&value, 1)));
  }

  void Launch(Entry entry, const std::string& arguments) {
    const auto program = Parse<wire::Program>(fmt::format(
        "calls {{ entry: {} grid {{ x: {} y: 1 z: 1 }} block {{ x: {} y: 1 z: 1 }} {} }}", +entry,
        kBlocks, cuda::kThreads, arguments));
    device->Load(program, artifact, {*device, buffers, at})->Run();
  }

  template <typename Part>
  std::array<Part, kBlocks> Parts(Entry entry, const std::string& arguments) {
    Launch(entry, arguments + Pointer(kParts));
    std::array<Part, kBlocks> parts;
    device->Download(std::as_writable_bytes(std::span(parts)), at[kParts]);
    return parts;
  }

  // The count of failures, and the first.
  std::pair<std::uint64_t, std::uint64_t> Failures(Entry entry, const std::string& arguments) {
    std::pair<std::uint64_t, std::uint64_t> all{0, elements::kNoIndex};
    for (const auto& part : Parts<elements::Differences>(entry, arguments + Pointer(kRule))) {
      all = {all.first + part.count, std::min<std::uint64_t>(all.second, part.first)};
    }
    return all;
  }

  void ExpectFillAndVerify(Type type) {
    const elements::Pattern guard{.type = type, .byte = 0xb7};
    const elements::Pattern pattern{
        .type = type, .kind = elements::Pattern::Kind::kRange, .key = 7, .min = 0, .max = 1};
    const std::uint64_t size = elements::SizeOf(type);
    device->Fill(at[kData], kCount + 1, guard);
    Put(at[kRule], pattern);
    Launch(kFill, Pointer(kData) + count + Pointer(kRule));
    EXPECT_EQ(device->Verify(at[kData], kCount, pattern).count, 0);
    EXPECT_EQ(device->Verify(at[kData] + kCount * size, 1, guard).count, 0);
    for (const std::uint64_t i : {kCount - 1, std::uint64_t{1500}, std::uint64_t{511}}) {
      device->Fill(at[kData] + i * size, 1, {.type = type, .byte = 0xff});
    }
    EXPECT_THAT(Failures(kVerify, Pointer(kData) + count), testing::Pair(3, 511));
  }

  std::unique_ptr<Device> device = CpuBackend().open("cpu");
  wire::Artifact artifact;
  std::vector<std::unique_ptr<Memory>> memory;
  std::vector<Address> at;
  google::protobuf::RepeatedPtrField<wire::Buffer> buffers;
  const std::string count = Number("U64", kCount);
};

TEST_F(OwnKernels, FillVerifyCompareAndReduceAgreeWithPlainLoops) {
  for (int type = 0; type <= static_cast<int>(Type::kBool); ++type) {
    SCOPED_TRACE(wire::Type_Name(type));
    ExpectFillAndVerify(static_cast<Type>(type));
  }

  std::array<float, kCount> values{};
  std::ranges::generate(values, [next = -3.0F]() mutable { return next++; });
  Put(at[kExpected], values);
  values[5] += 0.25F;
  values[777] += 1;
  values[kCount - 1] = std::numeric_limits<float>::quiet_NaN();
  Put(at[kData], values);
  Put(at[kRule], elements::Tolerance{.type = Type::kF32, .atol = 0.5});
  EXPECT_THAT(Failures(kCompare, Pointer(kData) + Pointer(kExpected) + count),
              testing::Pair(2, 777));

  elements::Totals totals;
  for (const auto& part : Parts<elements::Totals>(
           kReduce, Pointer(kData) + count + Number("U8", wire::TYPE_F32) + Number("U8", 0))) {
    Merge(totals, part);
  }
  EXPECT_EQ(totals.sum, (-3 + 1998) * 2002 / 2.0 + 1.25);
  EXPECT_EQ(totals.min, -3);
  EXPECT_EQ(totals.max, 1998);
  EXPECT_EQ(totals.finite, kCount - 1);
  EXPECT_EQ(totals.first_nan, kCount - 1);
  EXPECT_EQ(totals.poisoned, 1);
}

}  // namespace
}  // namespace gpubench::worker
