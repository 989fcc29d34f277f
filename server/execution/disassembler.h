// The machine code of a run's cases, and the counts of their instructions.
#pragma once

#include <map>
#include <span>
#include <string>

#include "proto/common/mutex.h"
#include "server/build/build_queue.h"
#include "server/execution/prepare.h"
#include "server/measure/measure.h"

namespace gpubench::execution {

// Its arguments must outlive it. Thread-safe.
class Disassembler {
 public:
  using Counts = std::map<std::string, std::uint32_t>;
  // By side and case.
  using CountsByCase = std::map<std::pair<v1::Side, std::string>, Counts>;

  Disassembler(build::BuildQueue& queue, const Prepared& prepared, const ContentReader& read,
               std::stop_token stop)
      : queue_(queue), prepared_(prepared), read_(read), stop_(std::move(stop)) {}

  // For GOAL_DISASSEMBLE. Gives `results` the assembly of each side that is ok. A case that has no
  // kernel becomes skipped. Throws Error if the host has no disassembler.
  void AddAssembly(const Group& group, std::span<const Built> builds, measure::Results& results);

  // For the compiled pairs whose code differs. They only explain a verdict, so the run does without
  // them where the host has no disassembler, and after its first few dozen builds.
  CountsByCase CountChanged(const Group& group, std::span<const Built> builds);

 private:
  wire::DisassembleReply Ask(const std::vector<wire::DeviceCode>& code);
  const Counts* CountsOf(const std::string& artifact) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  build::BuildQueue& queue_;
  const Prepared& prepared_;
  const ContentReader& read_;
  const std::stop_token stop_;
  Mutex mutex_;
  std::map<std::string, Counts> by_artifact_ ABSL_GUARDED_BY(mutex_);
  bool has_failed_ ABSL_GUARDED_BY(mutex_) = false;
};

void AddCounts(const Disassembler::CountsByCase& counts, measure::Results& results);

}  // namespace gpubench::execution
