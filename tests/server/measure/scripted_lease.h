// A lease whose workers follow a script, on a clock that only their work advances.
#pragma once

#include <atomic>
#include <cmath>
#include <csignal>
#include <map>
#include <random>

#include "server/measure/measure.h"
#include "tests/support.h"

namespace gpubench::measure {

// When a worker is asked about a program.
struct Moment {
  // "new" or "old" for the two sides, and any other name for other cases.
  std::string program;
  // Each counts from 1: the lease's processes, its rounds, and this program's loads or runs.
  int process;
  int round;
  int load;
  // The processor core. A process starts on the one of its own number.
  std::uint32_t core;
};

struct Script {
  // Of one launch, in milliseconds.
  std::function<double(const Moment&)> time = [](const Moment&) { return 1; };
  std::function<bool(const Moment&)> crashes_in_load = [](const Moment&) { return false; };
  std::function<bool(const Moment&)> crashes_in_sample = [](const Moment&) { return false; };
  // What a command prints. Empty: it fails.
  std::function<std::string(const Moment&)> prints;
  // By how much a program's time varies from round to round.
  std::function<double(const Moment&)> noise = [](const Moment&) { return 1e-4; };
};

class FakeClock {
 public:
  void Advance(Seconds time) {
    nanoseconds_ += std::chrono::round<std::chrono::nanoseconds>(time).count();
  }
  TimeSource source() const {
    return [this] {
      return std::chrono::steady_clock::time_point(std::chrono::nanoseconds(nanoseconds_));
    };
  }

 private:
  std::atomic<std::int64_t> nanoseconds_ = 0;
};

class ScriptedLease final : public pool::Lease {
 public:
  ScriptedLease(const std::string& arch, const Script& script, FakeClock& clock)
      : script_(script), clock_(clock) {
    device_.set_id(arch);
    device_.set_arch(arch);
  }

  int processes() const { return processes_; }

  const std::string& name() const override { return device_.id(); }
  const v1::Device& device() const override { return device_; }
  bool occupied() const override { return false; }
  void EndWorker(const std::string& name) override { workers_.erase(name); }
  const v1::Calibration& Calibration() override { return v1::Calibration::default_instance(); }
  std::unique_ptr<pool::Builders::Pause> Quiet() override { return nullptr; }

  std::vector<std::string> Workers() const override {
    std::vector<std::string> names;
    names.reserve(workers_.size());
    for (const auto& [name, worker] : workers_) names.push_back(name);
    return names;
  }

  pool::Outcome Ask(pool::Call call) override {
    Worker& worker = workers_[call.worker];
    if (worker.process == 0) worker.core = worker.process = ++processes_;
    pool::Outcome outcome;
    if (call.request.has_load()) Load(call, worker, outcome);
    if (call.request.has_sample()) Sample(call.request.sample(), worker, outcome);
    if (call.request.has_command()) Run(call.request.command().folder(), worker, outcome);
    if (outcome.end == pool::Outcome::End::kDied) EndWorker(call.worker);
    return outcome;
  }

 private:
  struct Worker {
    int process = 0;
    std::uint32_t core = 0;
    std::vector<std::string> programs;
  };

  Moment Now(const std::string& program, const Worker& worker) {
    return {program, worker.process, rounds_, loads_[program], worker.core};
  }

  static void Die(std::uint32_t program, pool::Outcome& outcome) {
    outcome = {.end = pool::Outcome::End::kDied, .running = program, .exit = {.signal = SIGABRT}};
  }

  void Load(const pool::Call& call, Worker& worker, pool::Outcome& outcome) {
    worker.programs.clear();
    for (const wire::Program& program : call.request.load().programs()) {
      const std::string& name =
          worker.programs.emplace_back(program.has_python() ? call.worker : program.artifact());
      ++loads_[name];
      if (script_.crashes_in_load(Now(name, worker)))
        return Die(worker.programs.size() - 1, outcome);
      outcome.reply.mutable_load()->add_programs();
    }
  }

  void Sample(const wire::SampleRequest& request, Worker& worker, pool::Outcome& outcome) {
    if (request.has_core()) worker.core = request.core();
    outcome.reply.mutable_sample()->set_core(worker.core);
    if (request.turns_size() > 1) ++rounds_;
    std::map<std::string, double> luck;
    for (const auto& turn : request.turns()) {
      const Moment now = Now(worker.programs.at(turn.program()), worker);
      if (script_.crashes_in_sample(now)) return Die(turn.program(), outcome);
      // The same in all of a round's turns, as a disturbance is.
      luck.emplace(now.program, script_.noise(now) * normal_(random_));
      const double seconds = 1e-3 * script_.time(now) * std::exp(luck[now.program]);
      const std::vector<double> samples(turn.samples(), seconds);
      outcome.reply.mutable_sample()->add_turns()->mutable_seconds()->Add(samples.begin(),
                                                                          samples.end());
      clock_.Advance(Seconds(1e-4 * turn.samples()));
    }
  }

  void Run(const std::string& program, const Worker& worker, pool::Outcome& outcome) {
    ++loads_[program];
    wire::CommandReply& reply = *outcome.reply.mutable_command();
    reply.set_result(script_.prints(Now(program, worker)));
    if (reply.result().empty()) reply.set_fault("It ended with exit code 1.");
    clock_.Advance(Seconds(0.01));
  }

  const Script& script_;
  FakeClock& clock_;
  v1::Device device_;
  std::map<std::string, Worker> workers_;
  std::map<std::string, int> loads_;
  int processes_ = 0;
  int rounds_ = 0;
  std::mt19937_64 random_{1};
  std::normal_distribution<double> normal_;
};

}  // namespace gpubench::measure
