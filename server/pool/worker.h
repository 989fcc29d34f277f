// A running gpubench-worker, seen from the daemon.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "gpubench/worker/worker.pb.h"
#include "proto/common/units.h"
#include "server/common/clock.h"
#include "server/common/content.h"
#include "server/pool/launcher.h"

namespace gpubench::pool {

// A request, with all that is needed to see it through.
struct Call {
  wire::Request request;
  // Which of a lease's workers is asked: an Interpreter's name, or empty for that of all other
  // kinds.
  std::string worker = {};
  // The blobs that it names. Those that the worker lacks are read and sent along.
  std::vector<std::string> digests = {};
  ContentReader read = {};
  // How long the worker may be silent: at first, and after it says that it runs a program.
  Seconds patience{120};
  std::vector<Seconds> program_patience = {};
  // Tells the time by which patience runs out.
  TimeSource clock = std::chrono::steady_clock::now;
};

// What came of a Call.
struct Outcome {
  enum class End : std::uint8_t { kReplied, kDied, kTimedOut };

  End end = End::kReplied;
  wire::Reply reply;
  // The program that the worker last said that it runs.
  std::optional<std::uint32_t> running;
  // How it died.
  Exit exit;
  // What it printed meanwhile, abridged to kMaxLogBytes.
  std::string log;

  // Whether the worker replied, and not with a failure.
  bool ok() const { return end == End::kReplied && !reply.has_failure(); }
  // For an outcome that is not ok and is nobody's code's fault: what happened, in a sentence.
  std::string Describe() const;
};

constexpr std::size_t kMaxLogBytes = std::size_t{64} << 10;

// For one thread at a time.
class Worker {
 public:
  explicit Worker(std::unique_ptr<Process> process);

  // After any end but kReplied, the worker is gone. Throws an Error with kCancelled when `stop` is
  // requested, and the worker is then gone too.
  Outcome Ask(Call call, const std::stop_token& stop);

  // False once it has died, timed out, or replied with a failure after which it ends.
  bool usable() const { return usable_; }

  bool is_fork() const { return is_fork_; }

  void SetPaused(bool paused) {
    if (std::exchange(paused_, paused) != paused) process_->SetPaused(paused);
  }

  Process& process() { return *process_; }

 private:
  class Log;

  void Exchange(const Call& call, const std::stop_token& stop, Log& log, Outcome& outcome);

  std::unique_ptr<Process> process_;
  std::set<std::string> sent_;
  bool usable_ = true;
  bool paused_ = false;
  bool is_fork_ = false;
};

}  // namespace gpubench::pool
