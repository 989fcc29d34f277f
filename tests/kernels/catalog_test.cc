#include <set>

#include "proto/common/text.h"
#include "tests/kernels/private_client.h"
#include "tests/support.h"

namespace gpubench {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr bool kHasCuda = GPUBENCH_HAS_CUDA;

// Runs the variants whose kind fits a glob, but none that is on request. Expects a result for each.
v1::GetRunResponse RunKind(const std::string& suite, const std::string& kind,
                           std::vector<std::string> flags) {
  const PrivateClient client;
  flags.insert(flags.begin(), {"run", "--suite", suite});
  const auto listing = client.Ask<v1::ListKernelsResponse>({"list", "--suite", suite});
  std::set<std::string> missing;
  for (const v1::Kernel& kernel : listing.kernels()) {
    for (const v1::Variant& variant : kernel.variants()) {
      if (variant.on_request() || !GlobMatches(kind, variant.kind())) continue;
      missing.insert(kernel.name() + "/" + variant.name());
      flags.push_back("--variant=" + variant.name());
    }
  }
  EXPECT_THAT(missing, Not(IsEmpty()));
  const v1::GetRunResponse run = client.Ask(flags);
  for (const v1::CaseResult& result : run.results()) {
    missing.erase(result.kernel() + "/" + result.variant());
  }
  EXPECT_THAT(missing, IsEmpty());
  return run;
}

class CatalogSuite : public testing::TestWithParam<std::string> {
 protected:
  // At the first and the last shape and tuning.
  static void ExpectNoSpills(const std::string& arch) {
    if (!kHasCuda) GTEST_SKIP() << "This build has no cuda device.";
    const v1::GetRunResponse run = RunKind(
        kCatalog / GetParam(), "kernel",
        {"--build-only", "--arch", arch, "--size=full", "--max-shapes=2", "--max-tunings=2"});
    for (const v1::CaseResult& result : run.results()) {
      SCOPED_TRACE(result.name());
      if (arch != "sm_90a" && result.message().starts_with("It requires sm_90")) continue;
      EXPECT_EQ(result.status(), v1::CASE_STATUS_OK) << result.message();
      const auto spills = std::ranges::find(result.metrics(), "spills", &v1::Metric::name);
      ASSERT_NE(spills, result.metrics().end());
      EXPECT_EQ(spills->value(), 0);
    }
  }
};

TEST_P(CatalogSuite, PassesItsChecksOnTheCpuDevice) {
  const v1::GetRunResponse run =
      RunKind(kCatalog / GetParam(), "*", {"--device=cpu", "--check-only"});
  int compared = 0;
  for (const v1::CaseResult& result : run.results()) {
    SCOPED_TRACE(result.name());
    if (result.status() == v1::CASE_STATUS_SKIPPED) {
      EXPECT_THAT(result.message(), ContainsRegex("requires sm_|Run it on a GPU"));
      continue;
    }
    EXPECT_EQ(result.status(), v1::CASE_STATUS_OK) << result.message();
    EXPECT_THAT(result.reference(), Not(IsEmpty()));
    compared += static_cast<int>(result.reference() != result.name());
  }
  EXPECT_GT(compared, 0);
}

TEST_P(CatalogSuite, BuildsForAmpereWithoutSpills) { ExpectNoSpills("sm_80"); }
TEST_P(CatalogSuite, BuildsForHopperWithoutSpills) { ExpectNoSpills("sm_90a"); }
TEST_P(CatalogSuite, BuildsForBlackwellWithoutSpills) { ExpectNoSpills("sm_100"); }

INSTANTIATE_TEST_SUITE_P(Each, CatalogSuite, testing::ValuesIn(SuiteFolders()),
                         [](const auto& folder) { return folder.param; });

// Each takes nvcc seconds. Those with tensor-core kernels have `options` that make a spill an
// error.
TEST(Catalog, LaunchersBuildForHopper) {
  if (!kHasCuda) GTEST_SKIP() << "This build has no cuda device.";
  const v1::GetRunResponse run = RunKind(
      "builtin", "host",
      {"--build-only", "--arch=sm_90a", "--size=full", "--max-shapes=1", "--max-tunings=1"});
  for (const v1::CaseResult& result : run.results()) {
    EXPECT_EQ(result.status(), v1::CASE_STATUS_OK) << result.name() << ": " << result.message();
  }
}

TEST(Catalog, IsBuiltInAndEveryVariantIsInTheManual) {
  const PrivateClient client;
  const auto listing = client.Ask<v1::ListKernelsResponse>({"list", "--suite=builtin"});
  EXPECT_GE(listing.kernels_size(), SuiteFolders().size());
  const std::string manual = ReadFile(GPUBENCH_SOURCE_DIR "/docs/catalog.md");
  for (const v1::Kernel& kernel : listing.kernels()) {
    const std::size_t row = manual.find(fmt::format("\n| `{}` |", kernel.name()));
    ASSERT_NE(row, std::string::npos) << kernel.name();
    const std::string line = manual.substr(row, manual.find('\n', row + 1) - row);
    for (const v1::Variant& variant : kernel.variants()) {
      EXPECT_THAT(line, HasSubstr(fmt::format("`{}`", variant.name())));
    }
  }
}

}  // namespace
}  // namespace gpubench
