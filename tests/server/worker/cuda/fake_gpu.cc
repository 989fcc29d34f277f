#include "tests/server/worker/cuda/fake_gpu.h"

#include <sstream>

namespace gpubench::worker {
namespace {

std::vector<std::string> WithFake(std::vector<std::string> environment,
                                  const std::filesystem::path& folder) {
  environment.insert(environment.end(),
                     {fmt::format("LD_LIBRARY_PATH={0}:{0}/cupti", kFakeDriver),
                      "FAKE_CUDA_TRACE=" + (folder / "trace").string(),
                      "FAKE_CUDA_VIOLATIONS=" + (folder / "violations").string()});
  // The machine's own would choose among the fake GPUs.
  ::unsetenv("CUDA_VISIBLE_DEVICES");
  return environment;
}

std::string Take(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) return "";
  std::string text = ReadFile(file);
  std::filesystem::remove(file);
  return text;
}

}  // namespace

FakeGpu::FakeGpu(std::vector<std::string> environment)
    : harness_(WithFake(std::move(environment), folder_.path())) {}

FakeGpu::~FakeGpu() { EXPECT_EQ(Violations(), ""); }

void FakeGpu::Build(const std::string& spec, const std::string& source) {
  auto whole = Parse<wire::BuildSpec>(R"(arch: "sm_90" source: "k.cu")");
  whole.MergeFrom(Parse<wire::BuildSpec>(spec));
  const wire::BuildResult result = harness_.Build(whole, {{whole.source(), source}});
  if (result.outcome() != wire::BuildResult::OUTCOME_BUILT) throw std::runtime_error(result.log());
  artifact_ = harness_.AddBlob(result.artifact().SerializeAsString());
}

wire::LoadReply FakeGpu::Load(const std::vector<std::string>& programs) {
  std::string text = R"(load {
      device: "cuda:0"
      buffers { name: "x" count: 1000 init { normal: true } }
      buffers { name: "y" count: 1000 role: ROLE_OUT })";
  for (const std::string& program : programs) {
    text += fmt::format(R"(programs {{ artifact: "{}" buffers: [0, 1] {} }})", artifact_, program);
  }
  const wire::Reply reply = harness_.Ask(text + "}");
  if (!reply.has_load()) throw std::runtime_error(reply.DebugString() + harness_.Stderr());
  return reply.load();
}

wire::Reply FakeGpu::Sample(v1::Mode mode, int program, int samples, int launches) {
  return harness_.Ask(
      fmt::format("sample {{ mode: {} turns {{ program: {} samples: {} launches: {} }} }}",
                  v1::Mode_Name(mode), program, samples, launches));
}

std::vector<std::string> FakeGpu::Trace() {
  std::istringstream text(Take(folder_.path() / "trace"));
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) lines.push_back(line);
  return lines;
}

std::string FakeGpu::Violations() { return Take(folder_.path() / "violations"); }

std::string Scalar(const std::string& type, double value) {
  return fmt::format(R"(arguments {{ text: "n" scalar {{ type: TYPE_{} value: {} }} }})", type,
                     value);
}

std::string CallOf(int entry, const std::string& name, const std::string& rest) {
  auto call = Parse<wire::Call>("grid { x: 1 y: 1 z: 1 } block { x: 32 y: 1 z: 1 }");
  call.MergeFrom(Parse<wire::Call>(rest));
  call.set_entry(entry);
  call.set_name(name);
  return "{ " + TextOf(call) + " }";
}

}  // namespace gpubench::worker
