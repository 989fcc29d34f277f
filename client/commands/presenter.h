// What `run`, `watch`, `show` and `diff` print of a run, and the exit code that follows from it.
#pragma once

#include <string>
#include <vector>

#include "client/commands/output.h"
#include "client/rpc/connection.h"

namespace gpubench::client {

// The flags write to this object.
class Presenter {
 public:
  // Takes the baseline's REF.
  Flag BaselineFlag(std::string names, std::string value, std::string help);
  // `own`, and then --threshold, --gate, --strict and --allow-missing-baseline.
  FlagGroup VerdictFlags(std::vector<Flag> own);
  // --format, --output, --best, --best-per-variant and --metrics.
  FlagGroup OutputFlags();
  // Only the first two.
  FlagGroup FormatFlags() { return output_.CaseFlags(); }
  // For a run that is stored or under way: --against and --results, and then as VerdictFlags.
  FlagGroup StoredRunFlags();

  // The baseline's REF, threshold and so on, as the flags gave them.
  v1::DiffRunsRequest& request() { return request_; }
  const Output& output() const { return output_; }
  Gating gating() const;
  // Whether a flag was given that means nothing without a diff.
  bool NeedsDiff() const;
  // For a new run. Throws an Error with kInvalidArgument if it has such a flag and no baseline.
  void RequireBaselineForVerdicts(std::string_view example) const;
  // Throws an Error with kInvalidArgument if the baseline is a git revision, and so has no results.
  void RequireStoredBaseline() const;

  // Prints the diff and its link, and gives the gate's code, or kDone if no gate was asked for.
  ExitCode PrintDiff(Connection& daemon, const v1::RunRef& current) const;
  // `asked` says which side the results are of, and whether they have samples.
  void PrintResults(Connection& daemon, const v1::GetRunResponse& results,
                    const v1::GetRunRequest& asked = {}) const;
  // Prints the diff if the flags ask for one or the run has its own, and else the results.
  ExitCode Print(Connection& daemon, const v1::GetRunResponse& results) const;
  // Likewise for a run that the user has waited for, whose own failure then counts too.
  ExitCode Conclude(Connection& daemon, const v1::GetRunResponse& results) const;

 private:
  v1::DiffRunsRequest request_;
  google::protobuf::RepeatedPtrField<std::string> metrics_;
  bool gate_ = false;
  bool best_ = false;
  bool per_variant_ = false;
  bool results_ = false;
  Output output_;
};

}  // namespace gpubench::client
