#include "server/pool/host.h"

#include "proto/common/error.h"
#include "proto/common/findings.h"
#include "server/pool/forks.h"
#include "server/pool/sandbox_faults.h"

namespace gpubench::pool {
namespace {

wire::DescribeReply AskToDescribe(std::unique_ptr<Process> process,
                                  const wire::DescribeRequest& request,
                                  const std::stop_token& stop = {}) {
  Call call;
  *call.request.mutable_describe() = request;
  call.patience *= 1 + request.pythons_size();
  const Outcome outcome = Worker(std::move(process)).Ask(std::move(call), stop);
  if (!outcome.ok())
    throw Error(Code::kInternal, "Cannot list the devices and compilers: {}", outcome.Describe());
  return outcome.reply.describe();
}

wire::DescribeReply DescribeHost(const HostOptions& options, bool diagnose = false) {
  wire::DescribeRequest request;
  request.set_diagnose(diagnose);
  // This worker has no sandbox, so a user's request must not make it start an interpreter.
  if (!diagnose)
    request.mutable_search()->mutable_pythons()->Add(options.pythons.begin(),
                                                     options.pythons.end());
  return AskToDescribe(StartPlain(options.worker, options.scratch), request);
}

// Empty if a worker starts in it, and finds the host's toolkit there.
std::string WhyItFails(const Sandbox& sandbox, const wire::DescribeReply& host) {
  wire::DescribeRequest request;
  request.set_compilers_only(true);
  request.mutable_search()->set_driver_cuda(host.driver_cuda());
  if (host.driver_cuda() != 0) request.mutable_search()->set_arch(host.devices(0).arch());
  try {
    const wire::DescribeReply inside = AskToDescribe(sandbox({}), request);
    return inside.toolkit() == host.toolkit() ? "" : inside.no_cuda_compiler();
  } catch (const Error& error) {
    return error.what();
  }
}

Launcher LauncherFor(const HostOptions& options, const wire::DescribeReply& host) {
  // A fork would share its sandbox, and so its limits and files, with the other side.
  if (!options.sandbox)
    return WithForks(PlainLauncher(options.worker, options.scratch), options.scratch);
  Sandbox sandbox(*options.sandbox, options.worker, host);
  const std::string failure = WhyItFails(sandbox, host);
  if (failure.empty()) return sandbox;
  const SandboxFault fault = ExplainSandboxFault(failure);
  throw Error(Code::kFailedPrecondition,
              "The sandbox does not work: {}\n{}{}\nOr, to give whoever may run a kernel all of "
              "this account, add --insecure-no-sandbox.",
              failure, fault.cause, fault.fix.empty() ? "" : " To fix that:\n  " + fault.fix);
}

v1::Finding DiagnoseSandbox(const HostOptions& options, const wire::DescribeReply& host) {
  constexpr std::uint64_t kTrialBytes = std::uint64_t{1} << 30;
  const SandboxOptions trial{
      .memory_bytes = kTrialBytes, .processes = 256, .disk_bytes = kTrialBytes};
  const std::string failure =
      WhyItFails(Sandbox(options.sandbox.value_or(trial), options.worker, host), host);
  if (failure.empty()) {
    return Fine("sandbox", options.sandbox ? "Builds and kernels run in it."
                                           : "It would work, but this daemon does not use one.");
  }
  const SandboxFault fault = ExplainSandboxFault(failure);
  if (options.sandbox) return Problem("sandbox", failure + "\n" + fault.cause, fault.fix);
  return Note("sandbox",
              fmt::format("Only a daemon that others share needs it. {}\n{}", failure, fault.cause),
              fault.fix);
}

}  // namespace

Host::Host(HostOptions options)
    : options_(std::move(options)),
      description_(DescribeHost(options_)),
      launcher_(LauncherFor(options_, description_)) {}

wire::DescribeReply Host::FindCompilers(const wire::ToolkitSearch& search,
                                        const std::stop_token& stop) {
  wire::DescribeRequest request;
  request.set_compilers_only(true);
  *request.mutable_search() = search;
  const MutexLock lock(toolchain_mutex_);
  return AskToDescribe(launcher_({}), request, stop);
}

std::vector<v1::Finding> Host::Diagnose(wire::DescribeRequest request) const {
  wire::DescribeReply now = DescribeHost(options_, /*diagnose=*/true);
  if (now.devices_size() != description_.devices_size()) {
    *now.add_findings() =
        Problem("driver", "The GPUs have changed since the daemon started.",
                options_.sandbox ? "sudo systemctl restart gpubenchd" : "gpubench stop");
  }
  request.set_compilers_only(true);
  request.set_diagnose(true);
  std::vector<v1::Finding> findings(now.findings().begin(), now.findings().end());
  std::ranges::copy(AskToDescribe(launcher_({}), request).findings(), std::back_inserter(findings));
  findings.push_back(DiagnoseSandbox(options_, description_));
  return findings;
}

wire::CensusReply Host::TakeCensus(const v1::Device& gpu, const std::stop_token& stop) {
  const MutexLock lock(census_mutex_);
  if (!census_ || !census_->usable())
    census_ = std::make_unique<Worker>(StartPlain(options_.worker, options_.scratch));
  Call call{.patience = Seconds(20)};
  call.request.mutable_census()->set_uuid(gpu.uuid());
  return census_->Ask(std::move(call), stop).reply.census();
}

void Host::EndCensus() {
  const MutexLock lock(census_mutex_);
  census_.reset();
}

}  // namespace gpubench::pool
