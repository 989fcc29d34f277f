// Evaluating a suite's expressions at one point of the axes.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "gpubench/v1/device.pb.h"
#include "server/suite/suite.h"

namespace gpubench::suite {

// The names that expressions know. Every method throws an Error that names the expression's place
// and the point. `kernel` and `device` must outlive it.
class Scope {
 public:
  Scope(const KernelSpec& kernel, const v1::Device& device, Point point)
      : kernel_(kernel), device_(device), point_(std::move(point)) {}

  const v1::Device& device() const { return device_; }

  Value Get(const std::string& name) const;
  Lookup lookup() const {
    return [this](const std::string& name) { return Get(name); };
  }

  double Number(const Expression& expression) const;
  // A number that is not negative.
  double Amount(const Expression& expression) const;
  // A whole number that is not negative.
  std::uint64_t Count(const Expression& expression) const;
  std::string Text(const Template& text) const;
  // As Text(), but a value that names an element type becomes its C++ type.
  std::string CppText(const Template& text) const;

  // `node` with the values of this scope in place of its names, but for `time` and reductions.
  Node Bind(Node node) const;

  // As suite::At(), and adds the point.
  template <typename Action>
  decltype(auto) At(const Place& place, const Action& action) const {
    try {
      return action();
    } catch (const Error&) {
      const Place here = point_.empty() ? place : fmt::format("{} at {}", place, Name());
      return suite::At(here, []() -> decltype(action()) { throw; });
    }
  }

 private:
  std::string Name() const;
  std::string Expand(const Template& text, bool cpp) const;

  const KernelSpec& kernel_;
  const v1::Device& device_;
  Point point_;
  mutable std::map<std::string, Value> let_values_;
};

}  // namespace gpubench::suite
