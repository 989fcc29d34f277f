#include "server/build/build_queue.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <csignal>
#include <ranges>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/text.h"
#include "server/common/device_traits.h"
#include "server/common/host_fault.h"

namespace gpubench::build {
namespace {

constexpr std::size_t kMaxMessageBytes = 4000;

std::string KeyOf(const std::string& toolchain, const Build& build) {
  return Digest(Digest(toolchain) + build.spec.SerializeAsString());
}

// Whether a result may be cached. An error may not, since its cause may be the machine's: a full
// disk, or a library that is not installed yet. Neither may a refusal that no compiler has given.
bool IsLasting(const wire::BuildResult& result) {
  return result.outcome() == wire::BuildResult::OUTCOME_BUILT ||
         result.outcome() == wire::BuildResult::OUTCOME_UNLAUNCHABLE ||
         (result.outcome() == wire::BuildResult::OUTCOME_UNSUPPORTED && !result.compiler().empty());
}

// A worker that a source crashes is that source's error. One that is killed, or reports a fault of
// its own, says nothing about the source.
void ThrowIfWorkerFailed(const pool::Outcome& outcome) {
  if (outcome.ok() || outcome.end == pool::Outcome::End::kTimedOut) return;
  ThrowIfCompilerStarved(outcome.Describe());
  const bool is_own_fault =
      outcome.reply.has_failure() && outcome.reply.failure().kind() == wire::Failure::KIND_INTERNAL;
  if (is_own_fault)
    throw Error(Code::kInternal, "A build failed on the daemon's host: {}", outcome.Describe());
}

bool LacksCompiler(const wire::DescribeReply& compilers, const wire::BuildSpec& spec) {
  return TraitsOf(spec.arch()).uses_cuda_toolkit && !compilers.no_cuda_compiler().empty();
}

Built TimedOut(Seconds timeout) {
  return {v1::CASE_STATUS_TIMED_OUT,
          fmt::format(
              "Compiling took longer than {:g} s. Simplify the code, or raise `compile_timeout`.",
              timeout.count())};
}

Built BuiltOf(wire::BuildResult result, const std::string& key) {
  Built built;
  if (result.outcome() == wire::BuildResult::OUTCOME_BUILT) {
    built.artifact = key;
  } else {
    const bool is_wrong = result.outcome() == wire::BuildResult::OUTCOME_COMPILE_ERROR;
    built.status = is_wrong ? v1::CASE_STATUS_COMPILE_ERROR : v1::CASE_STATUS_SKIPPED;
    built.message = Abridge(result.log(), kMaxMessageBytes);
    built.message.erase(built.message.find_last_not_of('\n') + 1);
  }
  if (result.has_artifact()) result.mutable_artifact()->clear_image();
  result.clear_device_code();
  result.set_log(Abridge(result.log(), pool::kMaxLogBytes));
  built.result = std::move(result);
  return built;
}

}  // namespace

// The right to run a compiler. Making one waits for it.
class BuildQueue::Turn {
 public:
  Turn(BuildQueue& queue, const std::string& user, const std::stop_token& stop)
      : queue_(queue), user_(user) {
    const MutexLock lock(queue_.mutex_);
    queue_.waiting_.push_back(this);
    const auto rank = [&](const Turn* turn) ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue_.mutex_) {
      return queue_.fair_queue_.RankOf(turn->user_);
    };
    const bool has_come = queue_.changed_.wait(
        queue_.mutex_, stop, [&]() ABSL_EXCLUSIVE_LOCKS_REQUIRED(queue_.mutex_) {
          return queue_.compiling_ < queue_.jobs_ &&
                 *std::ranges::min_element(queue_.waiting_, {}, rank) == this;
        });
    queue_.waiting_.remove(this);
    queue_.changed_.notify_all();
    if (!has_come) throw Error(Code::kCancelled, "Cancelled.");
    ++queue_.compiling_;
    queue_.fair_queue_.Begin(user_);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const MutexLock lock(queue_.mutex_);
    --queue_.compiling_;
    queue_.fair_queue_.End(user_);
    queue_.changed_.notify_all();
  }

 private:
  BuildQueue& queue_;
  const std::string& user_;
};

BuildQueue::BuildQueue(Compilers compilers, const std::filesystem::path& data, ContentReader read,
                       unsigned jobs)
    : compilers_(std::move(compilers)),
      folder_(data),
      cache_(data / "builds"),
      trees_(data / "trees"),
      read_(std::move(read)),
      jobs_(jobs) {}

std::optional<Built> BuildQueue::Find(const std::string& toolchain, const Build& build,
                                      Seconds timeout) const {
  const std::string key = KeyOf(toolchain, build);
  std::optional<wire::BuildResult> result = build.cacheable ? cache_.Find(key) : std::nullopt;
  if (!result) return std::nullopt;
  // A limit that has been lowered since holds for the cached build too.
  return Seconds(result->seconds()) > timeout ? TimedOut(timeout)
                                              : BuiltOf(std::move(*result), key);
}

pool::Outcome BuildQueue::AskToBuild(const wire::DescribeReply& compilers, wire::BuildSpec spec,
                                     Seconds timeout, const std::string& user,
                                     const std::stop_token& stop) {
  const Turn turn(*this, user, stop);
  pool::Call call{.read = read_, .patience = timeout};
  for (const v1::File& file : spec.files()) call.digests.push_back(file.digest());
  spec.set_toolkit(compilers.toolkit());
  *call.request.mutable_build() = std::move(spec);
  return compilers_.ask(std::move(call), stop);
}

Built BuildQueue::Keep(const wire::DescribeReply& compilers, const Build& build,
                       wire::BuildResult result) {
  // What the sources do not determine is named by its own content, where Find() never looks.
  const std::string key = build.cacheable
                              ? KeyOf(compilers.toolchain(), build)
                              : Digest("artifact " + result.artifact().SerializeAsString());
  if (IsLasting(result)) cache_.Store(key, result);
  return BuiltOf(std::move(result), key);
}

std::vector<std::optional<Built>> BuildQueue::CompileTogether(
    const wire::DescribeReply& compilers, const std::vector<const Build*>& builds, Seconds timeout,
    const std::string& user, const std::stop_token& stop) {
  std::vector<std::optional<Built>> all(builds.size());
  wire::BuildSpec spec = builds.at(0)->spec;
  if (LacksCompiler(compilers, spec)) return all;
  for (const Build* build : builds | std::views::drop(1)) {
    wire::BuildSpec& sibling = *spec.add_siblings();
    *sibling.mutable_entries() = build->spec.entries();
    *sibling.mutable_entry_usages() = build->spec.entry_usages();
  }
  pool::Outcome outcome = AskToBuild(compilers, spec, timeout, user, stop);
  wire::BuildResult& first = *outcome.reply.mutable_build();
  if (first.siblings_size() != spec.siblings_size()) return all;
  google::protobuf::RepeatedPtrField<wire::BuildResult> siblings;
  siblings.Swap(first.mutable_siblings());
  for (std::size_t i = 0; i < builds.size(); ++i) {
    wire::BuildResult& result = i == 0 ? first : siblings[static_cast<int>(i - 1)];
    if (result.outcome() == wire::BuildResult::OUTCOME_BUILT)
      all[i] = Keep(compilers, *builds[i], std::move(result));
  }
  return all;
}

Built BuildQueue::Compile(const wire::DescribeReply& compilers, const Build& build, Seconds timeout,
                          const std::string& user, const std::stop_token& stop) {
  if (LacksCompiler(compilers, build.spec)) {
    wire::BuildResult refusal;
    refusal.set_outcome(wire::BuildResult::OUTCOME_NO_COMPILER);
    refusal.set_log(compilers.no_cuda_compiler());
    return BuiltOf(std::move(refusal), "");
  }
  pool::Outcome outcome = AskToBuild(compilers, build.spec, timeout, user, stop);
  if (outcome.end == pool::Outcome::End::kTimedOut) return TimedOut(timeout);
  ThrowIfWorkerFailed(outcome);
  if (!outcome.ok()) return {v1::CASE_STATUS_COMPILE_ERROR, outcome.Describe()};
  wire::BuildResult& result = *outcome.reply.mutable_build();
  if (result.outcome() != wire::BuildResult::OUTCOME_BUILT) ThrowIfCompilerStarved(result.log());
  return Keep(compilers, build, std::move(result));
}

Built BuildQueue::BuildIn(const std::filesystem::path& folder, wire::CommandRequest request,
                          Seconds timeout, const std::string& user, const std::stop_token& stop) {
  const Turn turn(*this, user, stop);
  pool::Call call{.read = read_, .patience = timeout};
  for (const v1::File& file : request.files()) call.digests.push_back(file.digest());
  request.set_folder(folder);
  *call.request.mutable_command() = std::move(request);
  const pool::Outcome outcome = compilers_.ask(std::move(call), stop);
  Built built = outcome.end == pool::Outcome::End::kTimedOut ? TimedOut(timeout) : Built();
  built.result.set_log(outcome.log);
  const std::string fault = outcome.ok() ? outcome.reply.command().fault() : outcome.Describe();
  if (built.status == v1::CASE_STATUS_OK && !fault.empty()) {
    // What a starved build has half written could look up to date next time.
    absl::Cleanup forget = [&] { RemoveContents(folder); };
    ThrowIfWorkerFailed(outcome);
    ThrowIfCompilerStarved(outcome.reply.command().was_killed()
                               ? Exit{.signal = SIGKILL}.Describe() + " ended the build"
                               : fault + "\n" + outcome.log);
    std::move(forget).Cancel();
    built.status = v1::CASE_STATUS_COMPILE_ERROR;
    built.message = fmt::format("{}\n{}", fault, Abridge(outcome.log, kMaxMessageBytes / 2));
    built.message.erase(built.message.find_last_not_of('\n') + 1);
  }
  return built;
}

std::string BuildQueue::Describe(wire::PythonRequest request, const std::string& user) {
  // Less than the client waits for an answer.
  constexpr Seconds kPatience(100);
  const std::string path = request.suite();
  const Turn turn(*this, user, describing_.get_token());
  pool::Call call{.read = read_, .patience = kPatience};
  for (const v1::File& file : request.files()) call.digests.push_back(file.digest());
  *call.request.mutable_python() = std::move(request);
  const pool::Outcome outcome = compilers_.ask(std::move(call), describing_.get_token());
  if (outcome.ok()) return outcome.reply.python().description();
  if (outcome.end == pool::Outcome::End::kTimedOut)
    throw Invalid("{} did not finish its import within {:g} s.", path, kPatience.count());
  ThrowIfSaysDiskFull(outcome.Describe());
  throw Invalid("{}: {}", path, Abridge(outcome.Describe(), 4000));
}

std::optional<std::string> BuildQueue::Artifact(const std::string& name) const {
  const std::optional<wire::BuildResult> result = cache_.Find(name);
  return result ? std::optional(result->artifact().SerializeAsString()) : std::nullopt;
}

std::vector<wire::DeviceCode> BuildQueue::DeviceCodeOf(const std::string& artifact) const {
  wire::BuildResult result = cache_.Find(artifact).value_or(wire::BuildResult());
  for (wire::DeviceCode& code : *result.mutable_device_code()) {
    if (code.cubin().empty()) code.set_cubin(result.artifact().image());
  }
  return {result.device_code().begin(), result.device_code().end()};
}

wire::DisassembleReply BuildQueue::Disassemble(wire::DisassembleRequest request,
                                               const std::string& user,
                                               const std::stop_token& stop) {
  const Turn turn(*this, user, stop);
  pool::Call call;
  *call.request.mutable_disassemble() = std::move(request);
  pool::Outcome outcome = compilers_.ask(std::move(call), stop);
  if (outcome.ok()) return std::move(*outcome.reply.mutable_disassemble());
  throw Error(Code::kFailedPrecondition, "{}", outcome.Describe());
}

}  // namespace gpubench::build
