#include "server/suite/python.h"

#include <google/protobuf/struct.pb.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <filesystem>

#include "proto/common/native_files.h"
#include "proto/common/text.h"
#include "server/suite/buffers.h"
#include "server/suite/command.h"
#include "server/suite/space.h"

namespace gpubench::suite {
namespace {

std::string Json(const AxisValue& axis) {
  if (std::holds_alternative<double>(axis.value)) return axis.text;
  google::protobuf::Value word;
  word.set_string_value(axis.text);
  std::string json;
  (void)google::protobuf::util::MessageToJsonString(word, &json);
  return json;
}

// Null unless the first reference is another variant in the same framework, whose entry has a value
// here.
const VariantSpec* PythonReference(const KernelSpec& kernel, const VariantSpec& variant) {
  if (kernel.references.empty() || kernel.references[0] == variant.name) return nullptr;
  const VariantSpec& reference =
      *std::ranges::find(kernel.variants, kernel.references[0], &VariantSpec::name);
  if (!reference.python || reference.python->framework != variant.python->framework) return nullptr;
  const bool has_value =
      reference.launches[0].entry.expressions.empty() || AxisNames(reference.tunings).empty();
  return has_value ? &reference : nullptr;
}

// Without the values of their expressions.
bool HaveSameEnvironment(const PythonSpec& one, const PythonSpec& other) {
  const auto same_variable = [](const auto& a, const auto& b) {
    return a.first == b.first && a.second.texts == b.second.texts;
  };
  return one.environment.value_or(Template()).texts ==
             other.environment.value_or(Template()).texts &&
         std::ranges::equal(one.env, other.env, same_variable);
}

// A GPU in exclusive mode would have to start both processes anew for each round, and a `build`
// would have to be run for each. An attached process has the only copy of the code.
bool GetsOwnProcess(const KernelSpec& kernel, const VariantSpec& variant, const Target& target) {
  return std::ranges::count(kernel.references, variant.name) > 0 &&
         !target.device.exclusive_process() && target.attachment.socket().empty() &&
         (!variant.python->build || variant.python->build->empty());
}

}  // namespace

void ChooseInterpreter(const std::string& name, const Pythons& pythons, Interpreter& interpreter) {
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

bool MayFork(const wire::PythonRequest& request, const v1::Sources& sources) {
  const std::string& framework = request.framework();
  const auto supplies_it = [&](const v1::File& file) {
    const std::string path = "/" + file.path();
    return path.ends_with("/" + framework + ".py") ||
           path.ends_with("/" + framework + "/__init__.py");
  };
  // A relative path leads into the suite's folder, which the parent of forks does not have.
  const auto has_relative_path = [](const std::string& entry) {
    const std::size_t equals = entry.find('=');
    return entry.substr(0, equals).ends_with("PATH") &&
           std::ranges::any_of(Split(entry.substr(equals + 1), ':'),
                               [](const std::string& path) { return !path.starts_with('/'); });
  };
  return !framework.empty() && request.build().empty() &&
         std::ranges::none_of(sources.files(), supplies_it) &&
         std::ranges::none_of(request.environment(), has_relative_path);
}

Interpreter MakeInterpreter(const KernelSpec& kernel, const VariantSpec& variant,
                            const Scope& scope, const FileSet& files, const Target& target) {
  const PythonSpec& python = *variant.python;
  Interpreter interpreter;
  wire::PythonRequest& request = interpreter.request;
  const auto& environment = python.environment;
  scope.At(environment ? environment->place : python.place, [&] {
    ChooseInterpreter(environment ? scope.Text(*environment) : kDefaultEnvironment, target.pythons,
                      interpreter);
  });
  request.set_framework(python.framework);
  request.set_is_for_references(GetsOwnProcess(kernel, variant, target));
  if (python.source) {
    const std::filesystem::path source = scope.At(
        python.source->place, [&] { return files.Find(scope.Text(*python.source)).path(); });
    if (source.has_parent_path()) request.add_include(source.parent_path());
  }
  if (kernel.problem)
    request.mutable_include()->Add(kernel.problem->folders.begin(), kernel.problem->folders.end());
  request.mutable_include()->Add(kernel.include.begin(), kernel.include.end());
  request.mutable_environment()->Add(target.environment.begin(), target.environment.end());
  for (const auto& [name, value] : python.env)
    request.add_environment(name + "=" + scope.Text(value));
  // Cached code may name the wrong lines.
  if (target.goal == v1::GOAL_DISASSEMBLE) request.add_environment("TRITON_ALWAYS_COMPILE=1");
  if (target.is_nominal) {
    request.add_environment("TRITON_INTERPRET=0");
    request.add_environment("GPUBENCH_COMPILE_FOR=" + target.device.arch());
  }
  if (python.build) {
    for (const CommandSpec::Argv& argv : *python.build)
      *request.add_build() = MakeArgv(argv, scope);
  } else {
    *request.mutable_stale() = target.pythons.stale;
  }
  // Each value of a tuning in `env` would need a parent of its own.
  request.set_may_fork(python.env.empty());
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
    keyword.set_is_shape(value.applies && !HasAxis(variant.tunings, name));
    keyword.set_must_be_taken(std::ranges::count(spec.unused_tunings, name) > 0);
  }
  for (const std::vector<ArgSpec>* args : {&kernel.args, &variant.args}) {
    for (const ArgSpec& arg : *args) {
      if (arg.value) {
        *python.add_scalars() = arguments.at(arg.name);
        continue;
      }
      *python.add_shapes() = LayoutOf(arg, scope);
    }
  }
  for (const auto& [name, path] : spec.outputs) {
    wire::PythonCall::Pick& pick = *python.add_outputs();
    pick.set_name(name);
    pick.set_path(path);
  }
  if (spec.check) python.set_check(scope.Text(*spec.check));
  python.set_leaves(std::ranges::none_of(kernel.args, &ArgSpec::IsOutput));
  if (kernel.problem) python.set_problem(kernel.problem->path);
  python.set_backward(kernel.is_backward);
  if (const VariantSpec* reference = PythonReference(kernel, variant)) {
    python.set_reference(scope.Text(reference->launches[0].entry));
    python.set_imports_reference(HaveSameEnvironment(spec, *reference->python));
  }
}

void FindStaleLibraries(const v1::Sources& current, const v1::Sources& baseline,
                        wire::StaleLibraries& stale) {
  std::map<std::string, std::string> before;
  for (const v1::File& file : baseline.files()) before[file.path()] = file.digest();
  for (const v1::File& file : current.files()) {
    const bool is_same = before[file.path()] == file.digest();
    if (is_same && IsSharedLibrary(file.path())) stale.add_files(file.path());
    if (!is_same && IsNativeSource(file.path())) stale.set_changed_source(file.path());
    before.erase(file.path());
  }
  for (const auto& [removed, digest] : before) {
    if (IsNativeSource(removed)) stale.set_changed_source(removed);
  }
}

}  // namespace gpubench::suite
