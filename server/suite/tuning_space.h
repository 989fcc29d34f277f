// A variant's tunings at one shape, which may be far too many to list.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/search/space.h"
#include "server/suite/selection.h"

namespace gpubench::suite {

// How many points it has before `where`.
double CountPoints(const Space& space);

// `kernel`, `variant` and `device` must outlive it.
class TuningSpace {
 public:
  TuningSpace(const KernelSpec& kernel, const SelectedVariant& variant, Point shape,
              const v1::Device& device);
  TuningSpace(const TuningSpace&) = delete;
  TuningSpace& operator=(const TuningSpace&) = delete;

  // It allows the tunings whose `where` holds, and that could be launched.
  const search::Space& numbers() const { return numbers_; }

  Point TuningAt(const search::Point& point) const;
  // The allowed point of that name, such as "tile=64,warps=4".
  std::optional<search::Point> Find(const std::string& name) const;
  // The first that is allowed or, if very many before it are not, any.
  std::optional<search::Point> First() const;

 private:
  search::Point At(std::uint64_t number) const;
  bool Allows(const search::Point& point) const;

  const KernelSpec& kernel_;
  const VariantSpec& variant_;
  const Point shape_;
  const v1::Device& device_;
  // Those of the listed points come first.
  std::vector<Axis> axes_;
  // The places of the listed points' values. Without a list, there is one, which is empty.
  std::vector<search::Point> listed_;
  search::Space numbers_;
};

// The tuning of that name, whatever values the variant's axes have now. Empty if it has other axes.
std::optional<Point> TuningNamed(const std::string& name, const Space& space);

}  // namespace gpubench::suite
