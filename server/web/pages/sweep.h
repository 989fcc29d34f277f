// A kernel's results as charts: one metric against one axis, with a line for each variant.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "gpubench/v1/result.pb.h"
#include "server/web/chart.h"

namespace gpubench::web {

// The name under which a case is charted. For a posted one, that is the start of its own.
std::string KernelOf(const v1::CaseResult& result);

class Sweep {
 public:
  // The results are of one kernel, and outlive it.
  explicit Sweep(const std::vector<v1::CaseResult>& results);

  // What can be drawn, with the default first. There may be none.
  const std::vector<std::string>& metrics() const { return metrics_; }
  // Likewise, but never none. kAllAxes takes each shape as a name, and the tunings follow it.
  const std::vector<std::string>& axes() const { return axes_; }
  static constexpr const char* kAllAxes = "all shapes";

  // One for each combination of the other axes, up to `most`. `count` is set to how many there are.
  std::vector<Chart> Charts(const std::string& metric, const std::string& axis, std::size_t most,
                            std::size_t& count) const;

 private:
  struct Placed {
    const v1::CaseResult* result;
    std::string variant;
    std::map<std::string, std::string> point;
    std::map<std::string, std::string> tuning;

    // Its value of an axis of either sort; null if it has none.
    const std::string* On(const std::string& axis) const;
  };

  static Placed Place(const v1::CaseResult& result);
  void ChooseMetrics(const std::vector<v1::CaseResult>& results);
  // The point's values, but for the axis named, and but for those that never vary.
  std::string Rest(const Placed& placed, const std::string& axis) const;
  Chart Draw(const std::vector<const Placed*>& cases, const std::string& metric,
             const std::string& axis) const;

  std::vector<Placed> cases_;
  std::map<std::string, std::size_t> looks_;
  std::map<std::string, std::string> constants_;
  std::vector<std::string> metrics_;
  std::vector<std::string> axes_;
};

}  // namespace gpubench::web
