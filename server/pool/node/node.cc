#include "server/pool/node/node.h"

#include <fmt/ranges.h>

#include <cstdlib>

#include "server/common/sleep.h"

namespace gpubench::pool {
namespace {

namespace fs = std::filesystem;

// Slurm signals a job's processes one by one. A worker that goes first has not crashed.
constexpr std::chrono::milliseconds kLastWords(500);
constexpr std::int64_t kNoRun = -1;

SandboxOptions FromWire(const wire::OpenNode::Sandbox& sandbox, const fs::path& stand_ins) {
  return {.dependencies = {sandbox.dependencies().begin(), sandbox.dependencies().end()},
          .environment = {sandbox.environment().begin(), sandbox.environment().end()},
          .secrets = {sandbox.secrets().begin(), sandbox.secrets().end()},
          .memory_bytes = sandbox.memory_bytes(),
          .processes = sandbox.processes(),
          .disk_bytes = sandbox.disk_bytes(),
          .stand_ins = stand_ins};
}

wire::NodeOutcome ToWire(Outcome outcome) {
  wire::NodeOutcome sent;
  sent.set_end(static_cast<std::uint32_t>(outcome.end));
  *sent.mutable_reply() = std::move(outcome.reply);
  if (outcome.running) sent.set_running(*outcome.running);
  sent.set_exit_code(outcome.exit.code);
  sent.set_exit_signal(outcome.exit.signal);
  sent.set_log(outcome.log);
  return sent;
}

bool WentWell(const Outcome& outcome) {
  const wire::Reply& reply = outcome.reply;
  return outcome.ok() && reply.command().fault().empty() &&
         (!reply.has_examine() || reply.examine().clean());
}

}  // namespace

Node::Node(std::stop_token stop) : stop_(std::move(stop)) {
  // Slurm keeps other daemons off the card.
  ::setenv("GPUBENCH_LOCK_DIR", scratch_.path().c_str(), 1);
  // As Slurm numbers them.
  ::setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
}

std::optional<wire::NodeReply> Node::Handle(wire::NodeRequest request) {
  for (const std::string& name : request.end_workers()) lease_->EndWorker(name);
  for (const wire::Blob& blob : request.blobs()) WriteFile(blobs_ / blob.digest(), blob.content());
  wire::NodeReply reply;
  switch (request.kind_case()) {
    case wire::NodeRequest::kOpen:
      Open(request.open());
      *reply.mutable_device() = lease_->device();
      break;
    case wire::NodeRequest::kBegin:
      Begin(request.begin());
      *reply.mutable_device() = lease_->device();
      break;
    case wire::NodeRequest::kCall:
      *reply.mutable_outcome() = Ask(std::move(*request.mutable_call()));
      break;
    case wire::NodeRequest::kCalibrate:
      *reply.mutable_calibration() = lease_->Calibration();
      break;
    case wire::NodeRequest::KIND_NOT_SET:
      return std::nullopt;
  }
  for (const std::string& name : lease_->Workers()) reply.add_workers(name);
  reply.set_occupied(lease_->occupied());
  return reply;
}

void Node::Open(const wire::OpenNode& open) {
  HostOptions host{.worker = InstallPrefix() / "bin/gpubench-worker", .scratch = scratch_.path()};
  has_sandbox_ = open.has_sandbox();
  if (has_sandbox_) host.sandbox = FromWire(open.sandbox(), folders_);
  const wire::DescribeReply& found =
      pool_.emplace(std::move(host), Seconds(open.foreign_wait_seconds())).description();
  const int gpus = found.devices_size() - 1;
  if (!open.cpu() && gpus == 0)
    throw Invalid("Its job sees no GPU. {}", fmt::join(found.notices(), " "));
  if (!open.cpu() && gpus > 1) {
    throw Invalid(
        "Its job sees {} GPUs, and cannot tell which is its own. Give each its `File` in "
        "gres.conf.",
        gpus);
  }
  device_id_ = open.cpu() ? "cpu" : found.devices(0).id();
  Begin(kNoRun);
}

void Node::Begin(std::int64_t run_id) {
  lease_.reset();
  if (run_id != run_id_) {
    pool_->Forget(std::exchange(run_id_, run_id));
    RemoveContents(blobs_);
    RemoveContents(folders_);
  }
  lease_ = pool_->Acquire({.run_id = run_id, .device_ids = {device_id_}, .stop = stop_});
}

// Gives the call a folder here, in place of the one that it names on the daemon's host. A sandbox
// shows it under that name, which a build may have written into its programs.
void Node::ProvideFolder(wire::NodeCall& call) {
  wire::Request& request = *call.mutable_request();
  wire::PythonRequest* python = request.has_python() ? request.mutable_python()
                                : request.examine().has_python()
                                    ? request.mutable_examine()->mutable_python()
                                    : nullptr;
  if (python == nullptr && !request.has_command()) return;
  // Or the case would be blamed, on some nodes and not on others.
  const fs::path interpreter = python != nullptr ? python->interpreter() : "";
  if (interpreter.is_absolute() && !fs::exists(interpreter))
    throw Invalid("It lacks the interpreter {}.", interpreter.string());
  std::string& named =
      python != nullptr ? *python->mutable_cache() : *request.mutable_command()->mutable_folder();
  const fs::path folder = folders_ / fs::path(named).filename();
  fs::create_directories(folder);
  if (!has_sandbox_) named = folder;
  if (call.folder().empty()) return;
  RemoveContents(folder);
  const fs::path file = scratch_.path() / "folder.tar";
  WriteFile(file, call.folder());
  const Captured tar = Capture(
      {.argv = {"tar", "--extract", "--no-same-owner", "--file", file}, .directory = folder});
  fs::remove(file);
  if (!tar.exit.ok()) throw Error(Code::kInternal, "{}", tar.err);
}

wire::NodeOutcome Node::Ask(wire::NodeCall call) {
  ProvideFolder(call);
  Call own{.request = std::move(*call.mutable_request()),
           .worker = call.worker(),
           .digests = {call.digests().begin(), call.digests().end()},
           .read = [this](const std::string& digest) { return ReadFile(blobs_ / digest); },
           .patience = Seconds(call.patience_seconds())};
  for (const double seconds : call.program_patience_seconds())
    own.program_patience.emplace_back(seconds);
  Outcome outcome = lease_->Ask(std::move(own));
  if (!WentWell(outcome)) Sleep(kLastWords, stop_);
  return ToWire(std::move(outcome));
}

}  // namespace gpubench::pool
