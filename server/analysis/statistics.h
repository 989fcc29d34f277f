// The few statistics that everything else here is made of. No span may be empty.
#pragma once

#include <span>
#include <vector>

namespace gpubench::analysis {

using Values = std::span<const double>;

double Mean(Values values);
double Median(Values values);

// The median absolute deviation, scaled to equal the standard deviation of normal data.
double ScaledMad(Values values);

bool AllPositive(Values values);

// The logarithms if `take` is set, and otherwise the values themselves.
std::vector<double> LogsIf(bool take, Values values);

// How uncertain an estimate is, where its error follows Student's t.
struct Uncertainty {
  double standard_error = 0;
  double degrees_of_freedom = 1;

  // Half the width of the interval that misses the truth with probability `alpha`.
  double HalfWidth(double alpha = 0.05) const;
};

// Of the mean of two or more values.
Uncertainty OfMean(Values values);

// Of a sum or a difference of independent estimates, after Welch and Satterthwaite.
Uncertainty OfSum(std::span<const Uncertainty> parts);

// Of one value of a series of three or more, from the differences between neighbours. Those beyond
// 3.5 scaled MADs are left out, so that a step in the series does not count as noise.
Uncertainty OfSeriesValue(Values series);

}  // namespace gpubench::analysis
