// A run's work, made concrete: what `suite` hands to `build` and `measure`.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "gpubench/v1/post.pb.h"
#include "gpubench/v1/result.pb.h"
#include "gpubench/worker/worker.pb.h"
#include "proto/common/file.h"
#include "proto/common/units.h"
#include "server/common/content.h"

namespace gpubench {

// The longest value of a term that a result keeps.
constexpr std::size_t kMaxTermBytes = 200;

// A suite's say on how closely an output must match. What it leaves out follows from the output.
struct Tolerance {
  std::optional<double> rtol;
  std::optional<double> atol;
  // Whether only the sum of the elements that were written counts.
  bool by_sum = false;

  bool operator==(const Tolerance&) const = default;
};

// A case's outputs in summary, by name.
using Reductions = std::map<std::string, wire::Reduction>;

// A number that the suite asks for.
struct Signal {
  // The name, unit, direction and threshold.
  v1::Metric metric;
  bool uses_time = false;
  // The outputs that it reads.
  std::vector<std::string> outputs;
  // The same for expressions that differ only in their spelling.
  std::string digest;
  // Throws Error where it has no finite value.
  std::function<double(Seconds time, const Reductions& outputs)> evaluate;
};

// One compilation. Cases that need the same one share it.
struct Build {
  wire::BuildSpec spec;
  // False if it reads files outside the suite, whose changes no digest would show.
  bool cacheable = true;
};

// A program that times itself, and whose output holds any number of cases.
struct OwnProgram {
  // Without their folder and device.
  wire::CommandRequest build;
  wire::CommandRequest run;
  v1::ImportOptions options;
};

// A Python worker. Cases that need the same one share it.
struct Interpreter {
  // Tells it from a run's other workers.
  std::string name;
  // Without its device and cache.
  wire::PythonRequest request;
  // For the run, if this is not quite what the suite asks for.
  std::string notice;
};

// So many may live at once beside a device, and as many more for references. Each holds its own
// copy of the buffers.
constexpr std::size_t kMaxInterpreters = 8;

// The kinds of case, each with what only it has. No pointer in them is null.
struct NotRun {};
struct CompiledKind {
  std::shared_ptr<const Build> build;
};
struct PythonKind {
  std::shared_ptr<const Interpreter> interpreter;
};
// Of its Case, only the names, the threshold and the time limits are set.
struct CommandKind {
  std::shared_ptr<const OwnProgram> program;
};

// One variant at one point of the axes.
struct Case {
  // The names and position. A case that is NotRun also has its status and message here.
  v1::CaseResult result;
  v1::Side side = v1::SIDE_CURRENT;
  // False for a reference that the selection left out: it serves, but has no result.
  bool reported = true;
  // It is timed although it has no result, for the speedups of a sweep's later batches.
  bool gives_speedups = false;
  bool timed = true;
  // Its place in the kernel's list of references, if it is one.
  std::optional<int> reference_rank;

  std::variant<NotRun, CompiledKind, PythonKind, CommandKind> kind;
  // For the run, if the case is not run quite as the suite asks.
  std::string notice;
  // All but `artifact`.
  wire::Program program;
  // The outputs to compare with the reference's, by name.
  std::map<std::string, Tolerance> compared;
  // Set if its leaves are compared.
  std::optional<Tolerance> leaf_tolerance;
  // Whether an output is meant to equal an input.
  bool copies = false;
  // The values of the kernel's scalar args, serialized, by name.
  std::map<std::string, std::string> scalars;
  std::vector<Signal> signals;
  std::optional<double> bytes;
  std::optional<double> flops;
  std::optional<double> threshold;
  Seconds timeout{};
  Seconds compile_timeout{};

  template <typename Kind>
  bool Is() const {
    return std::holds_alternative<Kind>(kind);
  }
};

// One kernel at one shape, with its variants or a batch of them, and both sides of a comparison:
// the unit of scheduling, storing and resuming.
struct Group {
  // "softmax/cols=256,rows=4096".
  std::string name;
  std::vector<wire::Buffer> buffers;
  std::vector<Case> cases;
};

// What building a case came to.
struct Built {
  // Ok, compile error, timed out or skipped.
  v1::CaseStatus status = v1::CASE_STATUS_OK;
  std::string message;
  // The name under which a ContentReader gives the serialized wire::Artifact.
  std::string artifact;
  // Without its artifact's image and its `device_code`.
  wire::BuildResult result;
  // Where a command was built, or Python keeps its caches. No other run uses it while the lock
  // lives.
  std::filesystem::path folder;
  std::shared_ptr<const Fd> folder_lock;
  // For Python, whose builds are made by its workers: no other run has the same.
  std::string run_token;
};

}  // namespace gpubench
