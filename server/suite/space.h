// The points of a kernel's or a variant's axes.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "server/suite/suite.h"

namespace gpubench::suite {

// The most cases in a run, and so the most points in a space.
constexpr std::size_t kMaxCases = 100'000;

// The value that is written as `text`: a number, a boolean or else a string. Throws Error if it
// could not stand in a case's name.
AxisValue AxisValueOf(const std::string& text);

// Every axis, the listed points' too, each with its distinct values.
std::vector<Axis> AllAxes(const Space& space);
std::vector<std::string> AxisNames(const Space& space);
bool HasAxis(const Space& space, const std::string& name);

// Gives the axis of that name, which `space` has, these values.
void ReplaceAxis(Space& space, const Axis& axis);

// The distinct points, with the last axis changing fastest. Throws Error past kMaxCases.
std::vector<Point> Points(const Space& space);

// The first point of each name.
std::vector<Point> Distinct(std::vector<Point> points);

// "cols=256,rows=4096".
std::string PointName(const Point& point);

// `most` evenly spaced items, the first and the last among them; all of them if `most` is 0.
template <typename T>
std::vector<T> EvenlySpaced(std::vector<T> items, std::size_t most) {
  if (most == 0 || items.size() <= most) return items;
  std::vector<T> kept = {std::move(items[0])};
  for (std::size_t i = 1; i < most; ++i) {
    kept.push_back(std::move(items[(i * (items.size() - 1) + (most - 1) / 2) / (most - 1)]));
  }
  return kept;
}

}  // namespace gpubench::suite
