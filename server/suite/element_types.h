// Element types, by the names that suites, C++ and NumPy have for them.
#pragma once

#include <string_view>

#include "gpubench/worker/program.pb.h"

namespace gpubench::suite {

struct ElementType {
  std::string_view name;
  wire::Type type;
  std::string_view cpp;
  // NumPy's kind and size. For a type that it lacks, those of the raw bytes that stand in for it.
  std::string_view numpy;
  double lowest;
  double highest;
};

// Null if no type has that name.
const ElementType* FindType(std::string_view name);

// Throws an Error that lists the types, if none has that name.
const ElementType& TypeNamed(std::string_view name);

std::string CppNameOf(wire::Type type);

// `value`, if the type can hold it. Throws Error otherwise.
double Fit(double value, const ElementType& type);

}  // namespace gpubench::suite
