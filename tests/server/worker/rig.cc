#include "tests/server/worker/rig.h"

#include <fmt/ranges.h>

#include "proto/common/words.h"

namespace gpubench::worker {

std::string Source(const std::string& name) {
  return ReadFile(GPUBENCH_SOURCE_DIR "/tests/server/worker/sources/" + name);
}

std::string Launch(int blocks, int threads) {
  return fmt::format("grid {{x: {} y: 1 z: 1}} block {{x: {} y: 1 z: 1}} ", blocks, threads);
}

wire::BuildResult Rig::Compile(const std::string& spec,
                               const std::map<std::string, std::string>& files) {
  auto parsed = Parse<wire::BuildSpec>(spec);
  if (parsed.arch().empty()) parsed.set_arch("cpu");
  if (parsed.source().empty()) parsed.set_source(files.begin()->first);
  return Build(parsed, files);
}

void Rig::Use(const std::string& name, const std::vector<std::string>& entries,
              const std::string& spec) {
  const wire::BuildResult result = Compile(
      fmt::format("source: '{}' entries: ['{}'] {}", name, fmt::join(entries, "', '"), spec),
      {{name, Source(name)}, {"test/launch.cuh", Source("launch.cuh")}});
  if (!result.has_artifact() || !result.log().empty()) throw std::runtime_error(result.log());
  entries_ = entries;
  artifact_ = result.artifact().SerializeAsString();
  digest_ = AddBlob(artifact_);
}

void Rig::Use(const Rig& other) {
  entries_ = other.entries_;
  digest_ = AddBlob(other.artifact_);
}

std::string Rig::Program(const std::string& entry, const std::string& call,
                         const std::string& program) const {
  return fmt::format("programs {{artifact: '{}' calls {{entry: {} name: '{}' {}}} {}}} ", digest_,
                     std::ranges::find(entries_, entry) - entries_.begin(), entry, call, program);
}

wire::Reply Rig::Load(const std::string& request) {
  return Ask("load {device: 'cpu' " + request + "}");
}

wire::CheckReply Rig::Check(const std::string& request) {
  const wire::Reply reply = Ask("check {" + request + "}");
  if (!reply.has_check()) throw std::runtime_error("No check: " + reply.DebugString() + Stderr());
  return reply.check();
}

std::string Rig::Count(const std::string& entry, const std::string& launch) {
  wire::Reply reply =
      Load("buffers {name: 'count' type: TYPE_I32 count: 1 role: ROLE_INOUT init {zeros: true}} " +
           Program(entry, launch + " arguments {text: 'count' buffer: 0}", "buffers: 0"));
  if (reply.has_load()) reply = Ask("check {}");
  if (reply.has_check()) return fmt::format("{:.0f}", reply.check().buffers(0).reduction().sum());
  if (!reply.has_failure()) return "died: " + Stderr();
  return fmt::format("{}: {}", Word(reply.failure().kind()), reply.failure().message());
}

}  // namespace gpubench::worker
