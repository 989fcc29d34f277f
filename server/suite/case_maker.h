// A variant at one point, made into something that can be built and run.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "server/suite/calls.h"
#include "server/suite/file_set.h"
#include "server/suite/planner.h"
#include "server/suite/scope.h"

namespace gpubench::suite {

class CaseMaker {
 public:
  // The last two must outlive it.
  CaseMaker(v1::Side side, const Target& target, FileSet& files)
      : side_(side), target_(target), files_(files) {}

  // Adds the case's buffers to `buffers`, unless equal ones are there. A case that is disabled, or
  // known not to fit the target, comes back skipped.
  Case Make(const KernelSpec& kernel, const VariantSpec& variant, const Point& shape,
            const Point& tuning, std::vector<wire::Buffer>& buffers);

 private:
  Case MakeCommand(Case made, const VariantSpec& variant, const Scope& scope);
  // Gives `made` its buffers, scalars and tolerances.
  Arguments AddArgs(const KernelSpec& kernel, const VariantSpec& variant, const Scope& scope,
                    std::vector<wire::Buffer>& buffers, Case& made);
  std::shared_ptr<const Build> Share(Build build);
  std::shared_ptr<const Interpreter> Share(Interpreter interpreter);
  // Counts a part of the plan. Throws Error once the plan is too large to hold.
  void Weigh(const google::protobuf::MessageLite& part);

  const v1::Side side_;
  const Target& target_;
  FileSet& files_;
  // By the spec as it is before it gets its files.
  std::map<std::string, std::shared_ptr<const Build>> builds_;
  // Likewise.
  std::map<std::string, std::shared_ptr<const Interpreter>> interpreters_;
  std::size_t planned_bytes_ = 0;
};

// `shape` and `tuning` as one point.
Point Join(Point shape, const Point& tuning);

// "softmax/warp/cols=256,warps=4".
std::string CaseName(const KernelSpec& kernel, const VariantSpec& variant, const Point& point);

// "softmax/cols=256".
std::string GroupName(const KernelSpec& kernel, const Point& shape);

// A result that has only its names.
v1::CaseResult NamesOf(const KernelSpec& kernel, const VariantSpec& variant, const Point& shape,
                       const Point& tuning);

}  // namespace gpubench::suite
