// A gpubench.toml as it was written: checked, but not yet evaluated at any shape.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gpubench/v1/suite.pb.h"
#include "proto/common/error.h"
#include "server/plan/plan.h"
#include "server/suite/expression.h"

namespace gpubench::suite {

// Where something stands in a suite: "gpubench.toml:14: kernel.softmax.bytes".
using Place = std::string;

// An Error that already names its place.
class PlacedError : public Error {
 public:
  PlacedError(const Place& place, std::string_view message)
      : Error(Code::kInvalidArgument, "{}: {}", place, message) {}
};

// Runs `action`, and gives `place` to any complaint about the input that has none yet.
template <typename Action>
decltype(auto) At(const Place& place, const Action& action) {
  try {
    return action();
  } catch (const PlacedError&) {
    throw;
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    throw PlacedError(place, error.what());
  }
}

struct Expression {
  Node node;
  Place place;
  // As the suite has it.
  std::string text = {};
};

// A string in which {…} holds an expression. Texts and expressions alternate, with a text at each
// end.
struct Template {
  std::vector<std::string> texts;
  std::vector<Node> expressions;
  Place place;
};

struct AxisValue {
  // As it stands in a case's name.
  std::string text;
  Value value;
  // False at a point where the axis does not apply, whose name leaves it out.
  bool applies = true;

  bool operator==(const AxisValue&) const = default;
};

// A value for each axis, sorted by name.
using Point = std::map<std::string, AxisValue>;

struct Axis {
  std::string name;
  std::vector<AxisValue> values;
};

// Each of `listed` (or one empty point, if there are none) times each combination of `axes`.
struct Space {
  std::vector<Point> listed;
  std::vector<Axis> axes;
};

struct InitSpec {
  enum class Kind : std::uint8_t {
    kDefault,
    kNormal,
    kUniform,
    kZeros,
    kProbabilities,
    kLogProbabilities,
    kRange,
    kEach,
    kFile,
  };

  Kind kind = Kind::kDefault;
  // The minimum and the maximum, or the formula.
  std::vector<Expression> operands;
  Template file;
  Place place;
};

struct ToleranceSpec {
  std::optional<Expression> rtol;
  std::optional<Expression> atol;
};

// A buffer or, if it has a `value`, a scalar.
struct ArgSpec {
  std::string name;
  Template type;
  std::vector<Expression> shape;
  // At most one of these two is set. Without them, it is in C order.
  std::vector<Expression> strides;
  bool transposed = false;
  bool requires_grad = false;
  std::optional<Expression> value;
  wire::Buffer::Role role = wire::Buffer::ROLE_IN;
  InitSpec init;
  std::string symbol;
  bool check = true;
  bool compares_sum = false;
  ToleranceSpec tolerance;
  Place place;

  bool IsOutput() const {
    return role == wire::Buffer::ROLE_OUT || role == wire::Buffer::ROLE_INOUT;
  }
  bool IsOnlyWritten() const {
    return role == wire::Buffer::ROLE_OUT || role == wire::Buffer::ROLE_SCRATCH;
  }
};

// Its lists are in C order, and count elements.
struct TensorMapSpec {
  std::vector<Expression> shape;
  // Empty for C order.
  std::vector<Expression> strides;
  std::vector<Expression> box;
  std::optional<Expression> swizzle;
  std::optional<Expression> l2_promotion;
  bool fills_with_nan = false;
};

// An item of `pass`, or a part of one.
struct PassSpec {
  enum class Kind : std::uint8_t {
    // An arg's name, "null", "stream", or with `value` a typed expression.
    kPlain,
    // The buffer `converted`, as `type`.
    kConversion,
    // These two have `members`.
    kStruct,
    kList,
    // Its one member is the buffer.
    kTensorMap,
  };

  std::string text;
  std::string type;
  std::optional<Expression> value;
  Kind kind = Kind::kPlain;
  std::string converted = {};
  // Its name in its struct.
  std::string field = {};
  std::vector<PassSpec> members = {};
  TensorMapSpec map = {};
  Place place = {};
};

struct LaunchSpec {
  Template entry;
  std::vector<PassSpec> pass;
  std::vector<Expression> grid;
  std::vector<Expression> block;
  std::vector<Expression> cluster;
  std::optional<Expression> shared;
  bool overlap = false;
  bool cooperative = false;
};

struct SignalSpec {
  v1::Metric metric;
  Expression value;
};

struct CommandSpec {
  using Argv = std::vector<Template>;

  std::vector<Argv> build;
  Argv run;
  std::map<std::string, Template> env;
  // Without one, the result is stdout.
  std::optional<Template> result;
  v1::ImportOptions options;
};

struct PythonSpec {
  std::string framework = "torch";
  std::optional<Template> source;
  std::optional<Template> environment;
  std::map<std::string, Template> env;
  // The axes that `pass` names.
  std::vector<std::string> passed_axes;
  // Each output's name, and the way to it from what is returned.
  std::vector<std::pair<std::string, std::string>> outputs;
  std::optional<Template> check;
  // Set but empty, it says that the suite's native libraries need no build.
  std::optional<std::vector<CommandSpec::Argv>> build;
  // Whether the kernel NAME-bwd has this variant too.
  bool has_backward = false;
  // The tunings that no key of the suite uses.
  std::vector<std::string> unused_tunings;
  Place place;
};

// A variant, with its kernel's defaults filled in.
struct VariantSpec {
  std::string name;
  std::vector<std::string> tags;
  wire::BuildSpec::Kind kind = wire::BuildSpec::KIND_KERNEL;
  // Set for the `command` kind, which has no source, args or launches.
  std::optional<CommandSpec> command;
  // Set for the `python` kind, which has one launch and no build.
  std::optional<PythonSpec> python;
  bool on_request = false;
  std::vector<Template> sources;
  // The values of `__constant__` and `__device__` variables, by their names.
  std::map<std::string, PassSpec> symbols;
  Space tunings;
  // All must hold.
  std::vector<Expression> where;
  std::vector<ArgSpec> args;
  std::vector<LaunchSpec> launches;
  std::optional<Template> setup;
  std::map<std::string, Template> defines;
  std::vector<Template> options;
  std::vector<std::string> link;
  // Any of them serves. Empty if every device does.
  std::vector<std::string> required_archs;
  bool host_memory = false;
  bool timed = true;
  // As the suite has it. The run and the device have a say too.
  v1::Timer timer = v1::TIMER_DEVICE;
  ToleranceSpec tolerance;
  std::optional<v1::Disabled> disabled;
  std::optional<double> threshold;
  Seconds timeout{60};
  Seconds compile_timeout{300};
};

// A problem of KernelBench's or GPU MODE's.
struct ProblemSpec {
  std::string path;
  // Whether it is GPU MODE's.
  bool is_task = false;
  // Where its own modules are.
  std::vector<std::string> folders;
  Space full;
  Space small;
};

struct KernelSpec {
  std::string name;
  std::vector<std::string> tags;
  Space full;
  Space small;
  // The condition under which an axis matters, for each that does not always.
  std::map<std::string, Expression> applies;
  // The `let` names, and the scalar args whose names nothing else has.
  std::map<std::string, Expression> lets;
  std::vector<ArgSpec> args;
  std::optional<Expression> bytes;
  std::optional<Expression> flops;
  // Whether an output is meant to equal an input.
  bool copies = false;
  std::vector<std::string> references;
  std::vector<SignalSpec> signals;
  ToleranceSpec tolerance;
  std::optional<v1::Disabled> disabled;
  std::vector<VariantSpec> variants;
  std::optional<ProblemSpec> problem;
  // Whether it times the backward pass of the kernel that it was made from.
  bool is_backward = false;
  // The suite's include paths.
  std::vector<std::string> include;
  Place place;
};

// All the suites of a v1::Sources, as one.
struct Suite {
  // Empty unless the suite names it.
  std::string project;
  std::vector<KernelSpec> kernels;
};

// Reads and checks `sources.suites()`. Throws an Error that names file, line and key.
Suite ParseSuite(const v1::Sources& sources, const ContentReader& read);

}  // namespace gpubench::suite
