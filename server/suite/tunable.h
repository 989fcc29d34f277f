// One variant at one shape, whose cases are made as a search asks for them.
#pragma once

#include <memory>
#include <span>

#include "gpubench/v1/tune.pb.h"
#include "server/suite/outline.h"
#include "server/suite/tuning_space.h"

namespace gpubench::suite {

// The tunables of one plan are for one thread at a time.
class Tunable {
 public:
  // What those of one plan share.
  struct Context;

  Tunable(std::shared_ptr<Context> context, OutlinedGroup group, const SelectedVariant& variant);

  const TuningSpace& space() const { return space_; }

  // With its names, its metric and its size.
  v1::Search Describe() const;

  // Whether its tunings may need builds of their own, which can be made ahead.
  bool HasBuilds() const;

  // A case for each point, and then the references. A tuning that the suite's expressions do not
  // fit is a case that has failed.
  Group GroupOf(std::span<const search::Point> points) const;

  // With its names, values and macros.
  v1::Winner AsWinner(const search::Point& point) const;

 private:
  const std::shared_ptr<Context> context_;
  const OutlinedGroup group_;
  const VariantSpec& variant_;
  const TuningSpace space_;
};

// As MakePlan(), for GOAL_TUNE. `metric` is "time" or a signal's name.
Plan MakeTuningPlan(const v1::Sources& sources, const ContentReader& read,
                    const v1::Selection& selection, const Target& target,
                    const std::string& metric);

}  // namespace gpubench::suite
