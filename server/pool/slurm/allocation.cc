#include "server/pool/slurm/allocation.h"

#include "proto/common/text.h"
#include "server/common/frame.h"

namespace gpubench::pool {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

// A user's build has filled it, so links travel as links.
std::string Pack(const fs::path& folder) {
  constexpr std::uintmax_t kMaxBytes = std::uintmax_t{1} << 30;
  std::uintmax_t bytes = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    bytes += 1024 + (fs::is_regular_file(entry.symlink_status()) ? entry.file_size() : 0);
    if (bytes > kMaxBytes) throw Invalid("It has over 1 GiB. Have `build` remove what is not run.");
  }
  Captured tar = Capture({.argv = {"tar", "--create", "--file=-", "."}, .directory = folder});
  if (!tar.exit.ok()) throw Invalid("{}", Abridge(ValidUtf8(tar.err), 500));
  return std::move(tar.out);
}

Outcome FromWire(wire::NodeOutcome outcome) {
  return {.end = static_cast<Outcome::End>(outcome.end()),
          .reply = std::move(*outcome.mutable_reply()),
          .running = outcome.has_running() ? std::optional(outcome.running()) : std::nullopt,
          .exit = {outcome.exit_code(), outcome.exit_signal()},
          .log = outcome.log()};
}

}  // namespace

void Allocation::Open(const wire::OpenNode& open, const std::stop_token& stop) {
  wire::NodeRequest request;
  *request.mutable_open() = open;
  device_ = Exchange(std::move(request), stop).device();
  device_.set_node(job_->node());
}

void Allocation::Begin(std::int64_t run_id, const std::stop_token& stop) {
  if (std::exchange(run_id_, run_id) != run_id) blobs_.clear();
  folders_.clear();
  wire::NodeRequest request;
  request.set_begin(run_id);
  Exchange(std::move(request), stop);
}

Outcome Allocation::Ask(Call call, const std::stop_token& stop) {
  wire::NodeRequest request;
  wire::NodeCall& sent = *request.mutable_call();
  const std::string folder = call.request.command().folder();
  try {
    if (!folder.empty() && !folders_.contains(folder)) sent.set_folder(Pack(folder));
  } catch (const std::runtime_error& error) {
    Outcome refused;
    refused.reply.mutable_failure()->set_message("Its folder cannot be sent to a Slurm node. " +
                                                 ValidUtf8(error.what()));
    return refused;
  }
  std::set<std::string> blobs = blobs_;
  for (const std::string& digest : call.digests) {
    sent.add_digests(digest);
    if (!blobs.insert(digest).second) continue;
    wire::Blob& blob = *request.add_blobs();
    blob.set_digest(digest);
    blob.set_content(call.read(digest));
  }
  *sent.mutable_request() = std::move(call.request);
  sent.set_worker(call.worker);
  sent.set_patience_seconds(call.patience.count());
  for (const Seconds patience : call.program_patience)
    sent.add_program_patience_seconds(patience.count());
  wire::NodeReply reply = Exchange(std::move(request), stop);
  blobs_ = std::move(blobs);
  folders_.insert(folder);
  return FromWire(std::move(*reply.mutable_outcome()));
}

v1::Calibration Allocation::Calibrate(const std::stop_token& stop) {
  wire::NodeRequest request;
  request.set_calibrate(true);
  return Exchange(std::move(request), stop).calibration();
}

void Allocation::EndWorker(const std::string& name) {
  if (std::erase(workers_, name) > 0) to_end_.push_back(name);
}

wire::NodeReply Allocation::Exchange(wire::NodeRequest request, const std::stop_token& stop) {
  is_spent_ = true;
  for (const std::string& name : std::exchange(to_end_, {})) request.add_end_workers(name);
  job_->unsent += Frame(request);
  wire::NodeReply reply = Await(stop);
  if (reply.has_fault())
    throw NodeLost(true, fmt::format("{} does not work: {}", job_->node(), reply.fault()));
  workers_.assign(reply.workers().begin(), reply.workers().end());
  occupied_ = reply.occupied();
  is_spent_ = false;
  return reply;
}

wire::NodeReply Allocation::Await(const std::stop_token& stop) {
  wire::NodeReply reply;
  auto heard = Clock::now();
  for (bool goes_on = true; goes_on;) {
    const std::size_t before = job_->received.size();
    goes_on = job_->Pump(node_timeout_, stop);
    if (stop.stop_requested()) throw Error(Code::kCancelled, "Cancelled.");
    const bool has_more = job_->received.size() > before;
    if (has_more) heard = Clock::now();
    try {
      while (Unframe(job_->received, reply)) {
        if (!reply.has_pulse()) return reply;
      }
    } catch (const Error&) {
      throw Lost("garbled its output");
    }
    // Slurm sends a long message in parts, and TCP holds back the second for 40 ms unless the first
    // is answered.
    if (has_more && !job_->received.empty() && job_->unsent.empty())
      job_->unsent = Frame(wire::NodeRequest());
    if (Clock::now() - heard >= node_timeout_)
      throw Lost(fmt::format("was silent for {:g} s", node_timeout_.count()));
  }
  throw Lost("has ended");
}

NodeLost Allocation::Lost(std::string_view how) const {
  const std::string said = job_->Said();
  return {
      false,
      fmt::format("Slurm job {} on {} {}{}{}.{}", job_->id(), job_->node(), how,
                  said.empty() ? "" : ": ", said,
                  said.find("TIME LIMIT") == std::string::npos ? "" : " Raise slurm.time_limit.")};
}

}  // namespace gpubench::pool
