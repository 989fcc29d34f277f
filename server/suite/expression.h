// The expressions of a suite: C's operators over numbers and 'strings'.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "gpubench/worker/program.pb.h"

namespace gpubench::suite {

using Value = std::variant<double, std::string>;

// Gives a name's value. A reduction of an output is asked for as the name "sum(y)".
using Lookup = std::function<Value(const std::string& name)>;

// A parsed expression, or a part of one.
struct Node {
  enum class Kind : std::uint8_t { kLiteral, kName, kOperation, kSizeOf };

  Kind kind = Kind::kLiteral;
  // A literal, or a name.
  Value value;
  wire::Step::Op op = wire::Step::OP_CONSTANT;
  std::vector<Node> operands;
};

// Throws Error on bad syntax, on more than 1,000 characters and on more than 50 levels of nesting.
Node ParseExpression(std::string_view text);

// Every name that `node` would look up, in order, with repeats.
std::vector<std::string> NamesIn(const Node& node);

// Throws Error on operands of the wrong sort, and where a result would not be finite.
Value Evaluate(const Node& node, const Lookup& lookup);

// `node` as steps that a device can take for each element, whose index is the name `i`.
wire::Init::Formula CompileFormula(const Node& node, const Lookup& lookup);

// These two throw Error if `value` is not what they give.
double AsNumber(const Value& value);
std::int64_t AsWhole(const Value& value);

// "4096", "0.5", "bf16".
std::string ToText(const Value& value);

}  // namespace gpubench::suite
