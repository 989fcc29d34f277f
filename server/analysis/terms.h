// Whether two results of a case are of the same task, and of the same answer.
#pragma once

#include <map>
#include <string>

#include "gpubench/v1/diff.pb.h"

namespace gpubench::analysis {

// How the two sides were made.
struct Pairing {
  // Whether they were measured together, and their outputs compared element by element.
  bool paired = false;
  // Whether they had the same seed.
  bool same_inputs = true;
  // Of the baseline's cases that an alias has renamed, the names that they had.
  const std::map<std::string, std::string>* baseline_names = nullptr;
};

// For two results that are ok. Sets `terms` and `outputs_changed` in `diff`, which has the current
// side's warnings, and adds a warning for each difference.
void CompareTermsAndOutputs(const v1::CaseResult& baseline, const v1::CaseResult& current,
                            const Pairing& pairing, v1::CaseDiff& diff);

// As the above, for a pair whose baseline has not run. Only its args can be compared.
void CompareArgs(const v1::CaseResult& baseline, const v1::CaseResult& current, v1::CaseDiff& diff);

// "naive" of the case "softmax/naive/cols=256"; empty for an empty name.
std::string VariantOfName(const std::string& name);

}  // namespace gpubench::analysis
