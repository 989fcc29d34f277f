#include "server/search/model.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

namespace gpubench::search {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// How much it counts that two values of an axis lie at its two ends, that they differ at all, and
// that just one of them is a power of two. The axes share these weights.
constexpr double kDistanceWeight = 4;
constexpr double kDifferenceWeight = 0.3;
constexpr double kPowerWeight = 1.2;
constexpr double kNoise = 0.05;
// The trials are better than the space as a whole, so an unknown point is expected to be worse than
// their mean, by so many deviations.
constexpr double kPessimism = 0.25;

// Each value's place in the order of its axis, from 0 to 1. Words all have the same.
std::vector<double> PlacesOf(const Axis& axis) {
  Axis sorted = axis;
  std::ranges::sort(sorted);
  std::vector<double> places;
  for (const std::optional<double>& value : axis) {
    places.push_back(static_cast<double>(std::ranges::lower_bound(sorted, value) - sorted.begin()) /
                     std::max(static_cast<double>(axis.size()) - 1, 1.0));
  }
  return places;
}

// It falls exponentially with the weighted differences of two points.
MatrixXd Covariances(const std::vector<Axis>& axes, std::span<const Point> rows,
                     std::span<const Point> columns) {
  const auto varying =
      std::ranges::count_if(axes, [](const Axis& axis) { return axis.size() > 1; });
  const double share = 1 / std::max(static_cast<double>(varying), 3.0);
  MatrixXd alike = MatrixXd::Ones(std::ssize(rows), std::ssize(columns));
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    const std::vector<double> places = PlacesOf(axes[axis]);
    const auto factor = [&](std::uint32_t one, std::uint32_t other) {
      if (one == other) return 1.0;
      const double distance = std::abs(places[one] - places[other]);
      const bool differ = IsPowerOfTwo(axes[axis], one) != IsPowerOfTwo(axes[axis], other);
      return std::exp(-share * (kDistanceWeight * distance * std::sqrt(distance) +
                                kDifferenceWeight + (differ ? kPowerWeight : 0)));
    };
    // Many columns have the same value.
    std::vector<VectorXd> by_value(places.size());
    for (Index column = 0; column < alike.cols(); ++column) {
      VectorXd& factors = by_value[columns[column][axis]];
      if (factors.size() == 0) {
        factors.resize(alike.rows());
        for (Index row = 0; row < alike.rows(); ++row)
          factors[row] = factor(rows[row][axis], columns[column][axis]);
      }
      alike.col(column).array() *= factors.array();
    }
  }
  return alike;
}

// Each rank as the quantile of a normal distribution. Equal costs share their middle rank.
VectorXd NormalScores(std::span<const Trial> sorted) {
  VectorXd scores(sorted.size());
  for (Index i = 0; i < scores.size(); ++i) {
    const auto equal = std::ranges::equal_range(sorted, sorted[i].first, {}, &Trial::first);
    const double rank =
        static_cast<double>(equal.begin() - sorted.begin()) + static_cast<double>(equal.size()) / 2;
    scores[i] = std::numbers::sqrt2 *
                boost::math::erf_inv(2 * rank / static_cast<double>(sorted.size()) - 1);
  }
  return scores;
}

}  // namespace

std::vector<double> Promise(const std::vector<Axis>& axes, std::span<const Trial> best_first,
                            std::span<const Point> pending, std::span<const Point> candidates) {
  std::vector<Point> points;
  for (const auto& [cost, point] : best_first) points.push_back(point);
  points.insert(points.end(), pending.begin(), pending.end());
  MatrixXd among = Covariances(axes, points, points);
  among.diagonal().array() += kNoise;
  const Eigen::LLT<MatrixXd> factors(among);

  // After this change of basis the points are independent, and the pending ones bring no surprise.
  const VectorXd scores = NormalScores(best_first).array() - kPessimism;
  MatrixXd surprises = MatrixXd::Zero(among.rows(), 1);
  surprises.topRows(scores.size()) = scores;
  factors.matrixL().solveInPlace(surprises);
  surprises.bottomRows(std::ssize(pending)).setZero();
  MatrixXd alike = Covariances(axes, points, candidates);
  factors.matrixL().solveInPlace(alike);

  std::vector<double> promise(candidates.size());
  for (Index i = 0; i < alike.cols(); ++i) {
    const double spread = std::sqrt(std::max(1 - alike.col(i).squaredNorm(), 1e-9));
    const double z = (scores[0] - alike.col(i).dot(surprises.col(0))) / spread;
    promise[i] = spread * (z * std::erfc(-z / std::numbers::sqrt2) / 2 +
                           std::exp(-z * z / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  }
  return promise;
}

}  // namespace gpubench::search
