#include "server/suite/python.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <filesystem>

#include "proto/common/text.h"

namespace gpubench::suite {
namespace {

constexpr const char* kDefaultEnvironment = "default";

void Choose(const std::string& name, const Pythons& pythons, Interpreter& interpreter) {
  wire::PythonRequest& request = interpreter.request;
  const bool is_default = name == kDefaultEnvironment;
  const bool has_callers = !pythons.callers.interpreter().empty();
  if (pythons.listed.contains(name) && !(is_default && has_callers)) {
    request.set_interpreter(pythons.listed.at(name));
  } else if (has_callers && (is_default || pythons.listed.empty())) {
    request.set_interpreter(pythons.callers.interpreter());
    request.add_environment("PYTHONPATH=" + pythons.callers.search_path());
    request.set_checkout(pythons.callers.checkout());
    if (is_default) return;
    interpreter.notice = fmt::format(R"(This daemon lists no environments, so "{}" is your {}.)",
                                     Abridge(name, 100), request.interpreter());
  } else if (is_default) {
    request.set_interpreter("python3");
  } else {
    std::vector<std::string> names = {kDefaultEnvironment};
    for (const auto& [listed, path] : pythons.listed) {
      if (listed != kDefaultEnvironment) names.push_back(listed);
    }
    throw Invalid("{} The daemon's operator lists them, under [environments].",
                  UnknownName("environment", name, "environments here", names));
  }
}

std::string Json(const AxisValue& axis) {
  if (std::holds_alternative<double>(axis.value)) return axis.text;
  google::protobuf::Value word;
  word.set_string_value(axis.text);
  std::string json;
  (void)google::protobuf::util::MessageToJsonString(word, &json);
  return json;
}

}  // namespace

Interpreter MakeInterpreter(const KernelSpec& kernel, const VariantSpec& variant,
                            const Scope& scope, const FileSet& files, const Target& target) {
  const PythonSpec& python = *variant.python;
  Interpreter interpreter;
  wire::PythonRequest& request = interpreter.request;
  const auto& environment = python.environment;
  scope.At(environment ? environment->place : python.place, [&] {
    Choose(environment ? scope.Text(*environment) : kDefaultEnvironment, target.pythons,
           interpreter);
  });
  request.set_framework(python.framework);
  if (python.source) {
    const std::filesystem::path source = scope.At(
        python.source->place, [&] { return files.Find(scope.Text(*python.source)).path(); });
    if (source.has_parent_path()) request.add_include(source.parent_path());
  }
  request.mutable_include()->Add(kernel.include.begin(), kernel.include.end());
  for (const auto& [name, value] : python.env)
    request.add_environment(name + "=" + scope.Text(value));
  return interpreter;
}

void AddPythonCall(const KernelSpec& kernel, const VariantSpec& variant, const Point& point,
                   const Arguments& arguments, const Scope& scope, wire::Program& program) {
  const PythonSpec& spec = *variant.python;
  wire::Call& call = *program.add_calls();
  call.set_name(scope.Text(variant.launches[0].entry));
  for (const PassSpec& passed : variant.launches[0].pass)
    *call.add_arguments() = MakeArgument(passed, arguments, scope);
  program.mutable_setup()->set_name(variant.setup ? scope.Text(*variant.setup) : "");

  wire::PythonCall& python = *program.mutable_python();
  for (const auto& [name, value] : point) {
    wire::PythonCall::Keyword& keyword = *python.add_axes();
    keyword.set_name(name);
    keyword.set_value(Json(value));
    keyword.set_passed(std::ranges::count(spec.passed_axes, name) > 0);
  }
  for (const std::vector<ArgSpec>* args : {&kernel.args, &variant.args}) {
    for (const ArgSpec& arg : *args) {
      if (arg.value) {
        *python.add_scalars() = arguments.at(arg.name);
        continue;
      }
      wire::PythonCall::Shape& shape = *python.add_shapes();
      for (const Expression& extent : arg.shape) shape.add_extents(scope.Count(extent));
    }
  }
  for (const auto& [name, path] : spec.outputs) {
    wire::PythonCall::Pick& pick = *python.add_outputs();
    pick.set_name(name);
    pick.set_path(path);
  }
  if (spec.check) python.set_check(scope.Text(*spec.check));
  python.set_leaves(std::ranges::none_of(kernel.args, &ArgSpec::IsOutput));
}

}  // namespace gpubench::suite
