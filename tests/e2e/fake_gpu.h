// A Lab whose daemon runs on the fake driver, and whose user has the suite `gpu`.
#pragma once

#include "tests/e2e/lab.h"

namespace gpubench::e2e {

class FakeGpu : public Lab {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(kFakeDriver)) GTEST_SKIP() << "No CUDA Toolkit.";
    // The driver writes its violations to a file.
    NoSandbox();
    Use("gpu");
  }

  void TearDown() override {
    EXPECT_EQ(std::filesystem::exists(violations_) ? ReadFile(violations_) : "", "");
  }

  void StartWith(Words settings) {
    settings.insert(settings.end(),
                    {fmt::format("LD_LIBRARY_PATH={0}:{0}/cupti", kFakeDriver),
                     "CUDA_VISIBLE_DEVICES=0,1", "FAKE_CUDA_VIOLATIONS=" + violations_.string()});
    Start(settings);
  }

 private:
  const std::filesystem::path violations_ = folder() / "violations";
};

}  // namespace gpubench::e2e
