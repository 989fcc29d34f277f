#include "server/suite/case_maker.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "proto/common/digest.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/common/device_traits.h"
#include "server/common/types.h"
#include "server/suite/arch.h"
#include "server/suite/buffers.h"
#include "server/suite/build_spec.h"
#include "server/suite/calls.h"
#include "server/suite/command.h"
#include "server/suite/python.h"
#include "server/suite/signals.h"
#include "server/suite/space.h"
#include "server/suite/terms.h"

namespace gpubench::suite {
namespace {

Case Skipped(Case made, const std::string& reason) {
  made.result.set_status(v1::CASE_STATUS_SKIPPED);
  made.result.set_message(reason);
  made.program.Clear();
  return made;
}

Case Unlaunchable(Case made, const std::string& reason) {
  made.result.set_unlaunchable(true);
  return Skipped(std::move(made), reason);
}

Case Disabled(Case made, const v1::Disabled& disabled, const std::string& today) {
  if (disabled.until().empty()) return Skipped(std::move(made), "Disabled: " + disabled.reason());
  if (disabled.until() < today) {
    Warn(made.result, v1::Warning::KIND_OVERDUE,
         fmt::format("This was disabled until {}, which has passed. Enable it, or move the date.",
                     disabled.until()));
  }
  return Skipped(std::move(made),
                 fmt::format("Disabled until {}: {}", disabled.until(), disabled.reason()));
}

// The most specific wins. An integer output is exact unless its own arg says otherwise.
Tolerance ToleranceOf(const ArgSpec& arg, wire::Type type, const KernelSpec& kernel,
                      const VariantSpec& variant, const Scope& scope) {
  Tolerance result{.by_sum = arg.compares_sum};
  // Too many of their values are the poison, by which an element is known to be unwritten.
  if (arg.compares_sum && SizeOf(type) == 1)
    throw PlacedError(arg.place, R"(compare = "sum" needs a type of 16 bits or more.)");
  for (const ToleranceSpec* layer : {&kernel.tolerance, &arg.tolerance, &variant.tolerance}) {
    if (!IsFloat(type) && layer != &arg.tolerance) continue;
    if (layer->rtol) result.rtol = scope.Amount(*layer->rtol);
    if (layer->atol) result.atol = scope.Amount(*layer->atol);
  }
  return result;
}

// A variant that computes in a narrower type has that type's errors.
void AllowForConversions(const std::vector<wire::Buffer>& buffers, Case& made) {
  double rtol = 0;
  for (const auto& [index, type] : made.program.conversions()) {
    const auto compared = made.compared.find(buffers[index].name());
    // Which of them were written is known by the poison, and that changes with the type.
    if (compared != made.compared.end() && compared->second.by_sum && !IsFloat(type))
      throw Invalid(R"({}: {} has integers and compare = "sum", so it cannot be converted.)",
                    made.result.name(), compared->first);
    if (DefaultRtol(type) > DefaultRtol(buffers[index].type()))
      rtol = std::max(rtol, DefaultRtol(type));
  }
  for (const std::uint32_t index : made.program.buffers()) {
    const wire::Buffer& buffer = buffers[index];
    const auto compared = made.compared.find(buffer.name());
    if (compared != made.compared.end() && !compared->second.rtol && IsFloat(buffer.type()) &&
        rtol > DefaultRtol(buffer.type()))
      compared->second.rtol = rtol;
  }
}

std::string WrongDevice(const VariantSpec& variant, const Target& target) {
  return fmt::format("It requires {}, and the device is {}.",
                     fmt::join(variant.required_archs, " or "), target.device.arch());
}

// Sets the case's timer, and whether its calls get host memory.
void ChooseTimer(const VariantSpec& variant, const Target& target, Case& made) {
  const DeviceTraits& traits = TraitsOf(target.device);
  const std::string framework = variant.python ? variant.python->framework : "";
  made.program.set_host_memory(variant.host_memory ||
                               (framework == "numpy" && !traits.runs_on_host));
  v1::Timer timer = target.timer != v1::TIMER_UNSPECIFIED ? target.timer : variant.timer;
  if (variant.timer == v1::TIMER_WALL || made.program.host_memory()) timer = v1::TIMER_WALL;
  // So one suite serves both devices.
  if (timer == v1::TIMER_KERNEL && !traits.uses_cuda_toolkit) {
    timer = v1::TIMER_DEVICE;
    if (IsTimed(target.goal))
      made.notice = R"(timer = "kernel" needs a GPU, so this device's own timer is used.)";
  }
  // JAX uses streams of its own, which events on the worker's stream would miss.
  if (timer == v1::TIMER_DEVICE && framework == "jax") timer = v1::TIMER_WALL;
  made.program.set_timer(timer);
}

// Why the target's goal or mode does not suit the case; empty if they do.
std::string WrongMode(const Case& made, const std::vector<wire::Buffer>& buffers,
                      const Target& target) {
  if (target.goal == v1::GOAL_BUILD && made.program.has_python())
    return "Python is compiled by its first call, on a device. Use --check-only.";
  if (!IsTimed(target.goal) || target.mode != v1::MODE_WARM || !made.timed) return "";
  if (made.program.python().backward())
    return "Each backward pass needs a forward pass, which warm mode would time. Use --mode cold.";
  for (const std::uint32_t index : made.program.buffers()) {
    if (!IsRestored(buffers[index])) continue;
    return fmt::format("Warm mode cannot restore {} between launches. Use --mode cold.",
                       buffers[index].name());
  }
  return "";
}

// Why the case's buffers do not fit in the target's memory; empty if they do.
std::string NoRoom(const Case& made, const std::vector<wire::Buffer>& buffers,
                   const Target& target) {
  double bytes = 0;
  for (const std::uint32_t index : made.program.buffers()) {
    const wire::Buffer& buffer = buffers[index];
    // The check keeps the reference's copy of each output.
    bytes += static_cast<double>(BytesOf(buffer)) * (made.compared.contains(buffer.name()) ? 2 : 1);
  }
  // Of a GPU that Slurm is yet to give, it is not known. The worker then finds out.
  const auto memory = static_cast<double>(target.device.memory_bytes());
  if (target.goal != v1::GOAL_BUILD && memory > 0 && bytes > memory) {
    return fmt::format("It needs {:.0f} bytes of memory, and the device has {}.", bytes,
                       target.device.memory_bytes());
  }
  return "";
}

}  // namespace

Point Join(Point shape, const Point& tuning) {
  shape.insert(tuning.begin(), tuning.end());
  return shape;
}

std::string CaseName(const KernelSpec& kernel, const VariantSpec& variant, const Point& point) {
  const std::string axes = PointName(point);
  return fmt::format("{}/{}{}{}", kernel.name, variant.name, axes.empty() ? "" : "/", axes);
}

std::string GroupName(const KernelSpec& kernel, const Point& shape) {
  return gpubench::Join({kernel.name, PointName(shape)}, "/");
}

v1::CaseResult NamesOf(const KernelSpec& kernel, const VariantSpec& variant, const Point& shape,
                       const Point& tuning) {
  v1::CaseResult result;
  result.set_name(CaseName(kernel, variant, Join(shape, tuning)));
  result.set_kernel(kernel.name);
  result.set_variant(variant.name);
  result.set_shape(PointName(shape));
  result.set_tuning(PointName(tuning));
  return result;
}

Case CaseMaker::Make(const KernelSpec& kernel, const VariantSpec& variant, const Point& shape,
                     const Point& tuning, std::vector<wire::Buffer>& buffers) {
  Case made{.timed = variant.timed,
            .copies = kernel.copies,
            .threshold = variant.threshold,
            .timeout = variant.timeout,
            .compile_timeout = variant.compile_timeout};
  // Someone may be looking at it in a debugger.
  if (!target_.attachment.socket().empty())
    made.timeout = made.compile_timeout = std::chrono::weeks(1);
  const Point point = Join(shape, tuning);
  made.result = NamesOf(kernel, variant, shape, tuning);
  if (const auto& disabled = variant.disabled ? variant.disabled : kernel.disabled) {
    return Disabled(std::move(made), *disabled, target_.today);
  }

  const Scope scope(kernel, target_.device, point);
  if (variant.command) return MakeCommand(std::move(made), variant, scope);
  const Arguments arguments = AddArgs(kernel, variant, scope, buffers, made);
  ChooseTimer(variant, target_, made);
  Build build;
  Obstacles obstacles;
  if (variant.python) {
    AddPythonCall(kernel, variant, point, arguments, scope, made.program);
    made.program.mutable_python()->set_lists_code(target_.goal == v1::GOAL_DISASSEMBLE);
    if (made.program.python().leaves())
      made.leaf_tolerance = ToleranceOf({}, wire::TYPE_F32, kernel, variant, scope);
  } else {
    build.spec = MakeBuildSpec(kernel, variant, scope, files_, target_);
    obstacles = AddCalls(kernel, variant, arguments, buffers, scope, build.spec, made.program);
    AllowForConversions(buffers, made);
  }
  Weigh(made.program);
  if (kernel.bytes) made.bytes = scope.Amount(*kernel.bytes);
  if (kernel.flops) made.flops = scope.Amount(*kernel.flops);
  for (const SignalSpec& signal : kernel.signals) made.signals.push_back(MakeSignal(signal, scope));

  const std::optional<std::string> arch = BuildArch(variant.required_archs, target_.device.arch());
  if (!arch) return Skipped(std::move(made), WrongDevice(variant, target_));
  if (!obstacles.unlaunchable.empty()) return Unlaunchable(std::move(made), obstacles.unlaunchable);
  if (!obstacles.needs_gpu.empty() && TraitsOf(target_.device).runs_on_host)
    return Skipped(std::move(made), obstacles.needs_gpu);
  if (const std::string reason = WrongMode(made, buffers, target_); !reason.empty())
    return Skipped(std::move(made), reason);
  if (const std::string reason = NoRoom(made, buffers, target_); !reason.empty())
    return Unlaunchable(std::move(made), reason);
  AddTerms(kernel, variant, scope, buffers, made);
  if (variant.python) {
    const auto interpreter = Share(MakeInterpreter(kernel, variant, scope, files_, target_));
    made.kind = PythonKind{interpreter};
    made.notice = gpubench::Join({made.notice, interpreter->notice}, " ");
  } else {
    build.spec.set_arch(*arch);
    made.kind = CompiledKind{Share(std::move(build))};
  }
  return made;
}

Arguments CaseMaker::AddArgs(const KernelSpec& kernel, const VariantSpec& variant,
                             const Scope& scope, std::vector<wire::Buffer>& buffers, Case& made) {
  Arguments arguments;
  for (const std::vector<ArgSpec>* args : {&kernel.args, &variant.args}) {
    for (const ArgSpec& arg : *args) {
      wire::Argument& argument = arguments[arg.name];
      argument.set_text(arg.name);
      if (arg.value) {
        *argument.mutable_scalar() = MakeScalar(TypeNameOf(arg, scope), *arg.value, scope);
        if (args == &kernel.args) made.scalars[arg.name] = argument.scalar().SerializeAsString();
        continue;
      }
      const wire::Buffer buffer = MakeBuffer(arg, scope, files_);
      argument.set_buffer(Intern(buffer, buffers));
      made.program.add_buffers(argument.buffer());
      if (IsOutput(buffer) && arg.check)
        made.compared[arg.name] = ToleranceOf(arg, buffer.type(), kernel, variant, scope);
    }
  }
  return arguments;
}

Case CaseMaker::MakeCommand(Case made, const VariantSpec& variant, const Scope& scope) {
  OwnProgram program =
      MakeOwnProgram(*variant.command, scope, files_.sources(), target_.environment);
  if (!BuildArch(variant.required_archs, target_.device.arch()))
    return Skipped(std::move(made), WrongDevice(variant, target_));
  if (target_.goal == v1::GOAL_PROFILE || target_.sanitizer != v1::SANITIZER_UNSPECIFIED)
    return Skipped(std::move(made), "To run a command under a tool, put the tool into its `run`.");
  if (target_.goal == v1::GOAL_DISASSEMBLE)
    return Skipped(std::move(made), "A command builds its own code. Use cuobjdump on its program.");
  Weigh(program.build);
  AddTerms(program, made.result);
  made.kind = CommandKind{std::make_shared<const OwnProgram>(std::move(program))};
  return made;
}

std::shared_ptr<const Build> CaseMaker::Share(Build build) {
  std::shared_ptr<const Build>& shared = builds_[build.spec.SerializeAsString()];
  if (!shared) {
    files_.AddFiles(build);
    Weigh(build.spec);
    shared = std::make_shared<const Build>(std::move(build));
  }
  return shared;
}

std::shared_ptr<const Interpreter> CaseMaker::Share(Interpreter interpreter) {
  wire::PythonRequest& request = interpreter.request;
  request.set_side(side_ == v1::SIDE_CURRENT ? "current" : "baseline");
  // Two environments stay apart even where one interpreter stands in for both.
  interpreter.name = Digest(request.SerializeAsString() + interpreter.notice);
  std::shared_ptr<const Interpreter>& shared = interpreters_[interpreter.name];
  if (!shared) {
    // Python may import or open any of them.
    if (!target_.attachment.live()) *request.mutable_files() = files_.sources().files();
    request.set_may_fork(request.may_fork() && MayFork(request, files_.sources()));
    Weigh(request);
    shared = std::make_shared<const Interpreter>(std::move(interpreter));
  }
  return shared;
}

void CaseMaker::Weigh(const google::protobuf::MessageLite& part) {
  constexpr std::size_t kMaxMebibytes = 64;
  planned_bytes_ += part.ByteSizeLong();
  if (planned_bytes_ > kMaxMebibytes << 20) {
    throw Invalid("These cases take more than {} MiB to describe. Split the run with --shard.",
                  kMaxMebibytes);
  }
}

}  // namespace gpubench::suite
