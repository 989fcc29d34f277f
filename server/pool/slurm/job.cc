#include "server/pool/slurm/job.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <poll.h>
#include <re2/re2.h>
#include <spdlog/spdlog.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <boost/algorithm/string.hpp>
#include <cmath>
#include <csignal>
#include <sstream>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "proto/common/text.h"

namespace gpubench::pool {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kMaxSaidBytes = 1500;

Words SrunOf(const SlurmOptions& options, const GpuType& type, const Nodes& excluded) {
  const std::filesystem::path program = "bin/gpubench-node";
  Words words = {InstallPrefix() / program, std::string(kParentFlag), "srun"};
  words.insert(words.end(), options.options.begin(), options.options.end());
  words.insert(words.end(),
               {"--job-name=" + options.job_name, "--nodes=1", "--ntasks=1",
                fmt::format("--cpus-per-task={}", options.cpus),
                fmt::format("--time={}", std::ceil(options.time_limit / std::chrono::minutes(1))),
                // Otherwise output comes in lines. And the daemon's folder may not be there.
                "--unbuffered", "--chdir=/"});
  if (options.memory_bytes) words.push_back(fmt::format("--mem={}M", *options.memory_bytes >> 20));
  for (const auto& [flag, value] : {std::pair{"--gres=", type.gres},
                                    {"--partition=", type.partition},
                                    {"--constraint=", type.constraint},
                                    {"--account=", options.account},
                                    {"--qos=", options.qos}}) {
    if (!value.empty()) words.push_back(flag + value);
  }
  if (!excluded.empty()) words.push_back(fmt::format("--exclude={}", fmt::join(excluded, ",")));
  words.push_back((options.prefix.empty() ? InstallPrefix() : options.prefix) / program);
  return words;
}

// What it prints, if it succeeds. Nothing depends on these, so a failure is only logged.
std::optional<std::string> Tell(const Words& words) {
  try {
    const Captured done = Capture({.argv = words});
    if (done.exit.ok()) return boost::trim_copy(ValidUtf8(done.out));
    spdlog::warn("{} failed: {:?}", words[0], done.err);
  } catch (const Error& error) {
    spdlog::warn("{}", error.what());
  }
  return std::nullopt;
}

}  // namespace

Job::Job(const SlurmOptions& options, const GpuType& type, Nodes excluded)
    : first_excluded_(std::move(excluded)), excluded_(first_excluded_) {
  Pipe in;
  Pipe out;
  Pipe err;
  parent_.emplace(Command{.argv = SrunOf(options, type, excluded_),
                          .directory = "/",
                          .in = in.read.get(),
                          .out = out.write.get(),
                          .err = err.write.get(),
                          .group = Command::Group::kOwnSession});
  in_ = std::move(in.write);
  out_ = std::move(out.read);
  err_ = std::move(err.read);
  for (const Fd* fd : {&in_, &out_, &err_}) ::fcntl(fd->get(), F_SETFL, O_NONBLOCK);
}

Job::~Job() {
  in_.Close();
  if (node_.empty()) parent_->Signal(SIGTERM);
  // srun must be able to write what it still has.
  while (Pump(Seconds(1), {})) received.clear();
  if (!parent_->Wait().ok() && !id_.empty()) Tell({"scancel", "--quiet", id_});
}

bool Job::Pump(Seconds time, const std::stop_token& stop) {
  const Fd wake(::eventfd(0, EFD_CLOEXEC));
  const std::stop_callback on_stop(stop, [&] { ::eventfd_write(wake.get(), 1); });
  std::array<pollfd, 4> fds = {{{out_.get(), POLLIN, 0},
                                {err_.get(), POLLIN, 0},
                                {unsent.empty() ? -1 : in_.get(), POLLOUT, 0},
                                {wake.get(), POLLIN, 0}}};
  ::poll(fds.data(), fds.size(), static_cast<int>(time / std::chrono::milliseconds(1)));
  if (fds[2].revents != 0) {
    const ssize_t count = ::write(in_.get(), unsent.data() + sent_, unsent.size() - sent_);
    if (count < 0 && errno == EPIPE) in_.Close();
    if (count > 0) sent_ += count;
    if (sent_ == unsent.size()) unsent.erase(0, std::exchange(sent_, 0));
  }
  const bool goes_on = fds[0].revents == 0 || ReadSome(out_.get(), received);
  if (err_ && !ReadSome(err_.get(), said_)) err_.Close();
  static const RE2 kQueued(R"(srun: job (\d+) )");
  if (id_.empty()) RE2::PartialMatch(said_, kQueued, &id_);
  if (said_.size() > kMaxSaidBytes) said_.erase(0, said_.size() - kMaxSaidBytes);
  return goes_on;
}

bool Job::Started() {
  // A site's prolog may print first.
  const std::size_t start = received.find(kGreeting);
  const std::size_t end = received.find('\n', start);
  if (end == std::string::npos) return false;
  std::string program;
  std::istringstream(received.substr(start, end - start)) >> program >> version_ >> id_ >> node_;
  received.erase(0, end + 1);
  said_.clear();
  return true;
}

std::string Job::Reason() const {
  const std::string reason =
      Tell({"squeue", "--noheader", "--format=%r", "--jobs=" + id_}).value_or("");
  return reason == "None" ? "" : Abridge(reason, 200);
}

void Job::Exclude(Nodes nodes) {
  nodes.insert(first_excluded_.begin(), first_excluded_.end());
  if (id_.empty() || excluded_ == nodes) return;
  if (Tell({"scontrol", "update", "JobId=" + id_,
            fmt::format("ExcNodeList={}", fmt::join(nodes, ","))}))
    excluded_ = nodes;
}

std::string Job::Blamed() const {
  static const RE2 kTaskFailed(R"(srun: error: (\S+): task 0: )");
  std::string node = node_;
  if (node.empty()) RE2::PartialMatch(said_, kTaskFailed, &node);
  return node;
}

std::string BuildName() {
  return GPUBENCH_VERSION "+" +
         Digest(ReadFile(InstallPrefix() / "bin/gpubench-worker")).substr(0, 8);
}

std::string Job::Said() const {
  return boost::replace_all_copy(boost::trim_copy(ValidUtf8(said_)), "\n", "; ");
}

void CancelLeftovers(const SlurmOptions& options) {
  try {
    Capture({.argv = {"srun", "--usage"}});
  } catch (const Error& error) {
    throw Invalid("The config has a [slurm] table. {}. Put Slurm's commands on the daemon's PATH.",
                  error.what());
  }
  Tell({"scancel", "--name=" + options.job_name, fmt::format("--user={}", ::geteuid())});
}

}  // namespace gpubench::pool
