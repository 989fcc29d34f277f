// The real worker on the fake driver.
#pragma once

#include <string>
#include <vector>

#include "tests/server/worker/harness.h"
#include "tests/support.h"

namespace gpubench::worker {

// Fails the test if the worker broke a rule of the driver that the test did not ask about.
class FakeGpu {
 public:
  explicit FakeGpu(std::vector<std::string> environment = {});
  FakeGpu(const FakeGpu&) = delete;
  FakeGpu& operator=(const FakeGpu&) = delete;
  ~FakeGpu();

  Harness* operator->() { return &harness_; }

  // Builds one file, and keeps it for Load(). `spec` is a BuildSpec in text format, whose arch is
  // sm_90 and whose source is k.cu unless it says otherwise.
  void Build(const std::string& spec, const std::string& source);
  // Loads Programs in text format, of the last build. Buffer 0 is the input x and buffer 1 the
  // output y, of 1000 floats each.
  wire::LoadReply Load(const std::vector<std::string>& programs);
  wire::Reply Sample(v1::Mode mode, int program, int samples, int launches = 1);

  // Each of these returns what is new since its last call.
  std::vector<std::string> Trace();
  std::string Violations();

 private:
  TempDir folder_;
  Harness harness_;
  std::string artifact_;
};

// Text for a Call's arguments.
inline const std::string kX = R"(arguments { text: "x" buffer: 0 })";
inline const std::string kY = R"(arguments { text: "y" buffer: 1 })";
inline const std::string kStream = R"(arguments { text: "stream" stream: true })";
std::string Scalar(const std::string& type, double value);

// Text for a Call of one block of 32 threads, unless `rest` says otherwise.
std::string CallOf(int entry, const std::string& name, const std::string& rest);

// Matches a Failure.
MATCHER_P2(FailsAs, kind, words, "") {
  *result_listener << arg.ShortDebugString();
  return arg.kind() == kind && arg.message().find(words) != std::string::npos;
}

}  // namespace gpubench::worker
