#include "server/worker/cpu/compiler.h"

#include <re2/re2.h>

#include <deque>

#include "proto/common/error.h"
#include "proto/common/process.h"
#include "proto/common/spawn.h"
#include "server/worker/base/entries.h"
#include "server/worker/base/host_build.h"
#include "server/worker/base/host_compiler.h"
#include "server/worker/base/siblings.h"
#include "server/worker/cpu/gpu_only.h"
#include "server/worker/cpu/headers.h"
#include "server/worker/cpu/rewrite.h"
#include "server/worker/cpu/salvage.h"

namespace gpubench::worker {
namespace {

wire::BuildResult NeedsGpu(const std::string& feature) {
  return ResultOf(
      wire::BuildResult::OUTCOME_UNSUPPORTED,
      fmt::format("It uses {}, which the cpu device cannot run. Run it on a GPU.", feature));
}

constexpr const char* kRuntimePrelude = "gpubench-runtime.h";

HostBuild::Words KernelFlags(const wire::BuildSpec& spec) {
  // Kernels cast pointers freely, and a GPU faults on a misaligned one.
  HostBuild::Words flags = {"-fno-strict-aliasing",
                            "-fsanitize=alignment",
                            "-fno-sanitize-recover=alignment",
                            "-fstack-clash-protection",
                            "-fno-math-errno",
                            "-Wno-attributes",
                            "-Wno-psabi"};
  // Without their lines, two barriers look alike. They must not be merged into one.
  if (spec.omits_lines()) {
    Extend(flags, {"-fsanitize-undefined-trap-on-error", "-fno-crossjumping",
                   "-fno-tree-tail-merge", "-fno-ipa-icf"});
  }
  return flags;
}

std::ptrdiff_t CountErrors(const std::string& log) {
  return std::ranges::count_if(Split(log, "\n"), [](const std::string& line) {
    return line.find(": error: ") != std::string::npos;
  });
}

class CpuBuild {
 public:
  CpuBuild(const wire::BuildSpec& spec, const BlobReader& blobs)
      : spec_(spec),
        host_(spec, blobs, OptionsWithoutToolkit(spec)),
        headers_(spec, blobs, host_.workspace().Scratch("headers")) {
    WriteFile(host_.workspace().Scratch(kRuntimePrelude), IncludeOwn("cuda/cuda_runtime.h", spec));
  }

  wire::BuildResult Run() {
    for (std::size_t unit = 0; unit < host_.units(); ++unit) {
      if (const std::optional<Obstacle> obstacle = Compile(unit)) return Stopped(*obstacle);
    }
    return FinishEach(spec_, [&](const wire::BuildSpec& one) { return Link(one); });
  }

 private:
  bool IsCuda(std::size_t unit) const {
    return IsCudaSource(host_.workspace().sources()[unit]) ||
           (unit == 0 && spec_.kind() == wire::BuildSpec::KIND_KERNEL);
  }

  HostBuild::Words SourceOf(std::size_t unit) const {
    HostBuild::Words words = headers_.Flags();
    if (IsCuda(unit))
      Extend(words, {"-D__CUDACC__", "-D__CUDA_ARCH__=800", "-include",
                     host_.workspace().Scratch(kRuntimePrelude)});
    if (spec_.omits_lines()) words.emplace_back("-DGPUBENCH_LINE=0");
    Extend(words, host_.SourceOf(unit));
    return words;
  }

  // Empty if the unit, or what may be needed of it, has compiled.
  std::optional<Obstacle> Compile(std::size_t unit) {
    const std::filesystem::path file = host_.workspace().Scratch("unit.ii");
    HostBuild::Words words = SourceOf(unit);
    Extend(words, {"-E", "-o", file});
    Workspace::Step step = host_.Run(words);
    if (step.ok && headers_.CoverLeaks(ReadFile(file))) {
      step = host_.Run(words);
      if (step.ok) headers_.CoverLeaks(ReadFile(file));
    }
    if (!step.ok) return Obstacle{.log = log_ + step.log};

    const std::string text = IsCuda(unit) ? RewriteCuda(ReadFile(file)) : ReadFile(file);
    const auto with = [&](const std::string& content, HostBuild::Words flags) {
      WriteFile(file, content);
      if (IsCuda(unit)) Extend(flags, KernelFlags(spec_));
      flags.push_back(file);
      return flags;
    };
    // Plain C++ is compiled from its own text, for the sake of what g++ says of macros.
    const Workspace::Step whole =
        host_.Compile(unit, IsCuda(unit) ? with(text, {}) : SourceOf(unit));
    if (whole.ok) {
      log_ += (IsCuda(unit) ? step.log : "") + whole.log;
      return std::nullopt;
    }
    Salvage& salvage = salvages_.emplace_back(text, unit, headers_.lacks());
    const bool remains = salvage.Run([&](const std::string& part) {
      const Workspace::Step check =
          host_.Run(with(part, {"-fsyntax-only", "-fmax-errors=0", "-w"}));
      return check.ok ? "" : check.log;
    });
    whole_log_ += whole.log;
    if (!remains) return salvage.HasMetGpuOnly() ? salvage.Remaining() : Obstacle{.log = whole.log};
    const Workspace::Step rest = host_.Compile(unit, with(salvage.Text(), {"-w"}));
    if (!rest.ok) return Obstacle{.log = rest.log};
    log_ +=
        "What the entry does not reach was left out where the cpu device cannot compile it, first "
        "at " +
        host_.workspace().Tidy(salvage.FirstError());
    return std::nullopt;
  }

  wire::BuildResult Link(const wire::BuildSpec& one) const {
    HostBuild::Words flags;
    if (IsCuda(0)) flags = KernelFlags(spec_);
    // The runtime's headers have the one function of libubsan that the kernels' flags need.
    if (IsCuda(0) && std::ranges::none_of(host_.options(), [](const std::string& option) {
          return option.starts_with("-fsanitize");
        })) {
      WriteFile(host_.workspace().Scratch("empty/libubsan.so"), "/* Empty. */\n");
      Extend(flags,
             {"-B", host_.workspace().Scratch("empty/"), "-L", host_.workspace().Scratch("empty")});
    }
    for (const std::string& name : spec_.link()) {
      if (!IsGpuLibrary(name)) flags.push_back("-l" + name);
    }
    wire::BuildResult result = host_.Link(one, flags);
    if (result.outcome() != wire::BuildResult::OUTCOME_COMPILE_ERROR) {
      result.mutable_log()->insert(0, log_);
      return result;
    }
    Obstacle first;
    for (const Salvage& salvage : salvages_) {
      const Obstacle reached = salvage.Reached(result.log());
      if (!reached.log.empty() && reached.feature.empty()) return Stopped(reached);
      if (first.log.empty()) first = reached;
    }
    if (!first.log.empty()) return Stopped(first);
    const std::string feature = GpuOnlyInLinkLog(result.log());
    if (feature.empty()) return result;
    wire::BuildResult refusal = NeedsGpu(feature);
    refusal.set_compiler(result.compiler());
    return refusal;
  }

  wire::BuildResult Stopped(const Obstacle& obstacle) const {
    wire::BuildResult result =
        obstacle.feature.empty()
            ? ResultOf(wire::BuildResult::OUTCOME_COMPILE_ERROR, Explained(obstacle.log))
            : NeedsGpu(obstacle.feature);
    result.set_may_be_mistake(!obstacle.feature.empty());
    // With its compiler named, a refusal is cached.
    result.set_compiler(HostCompilerName());
    return result;
  }

  // The log of the whole source also quotes the lines, and so serves if it has no other errors.
  std::string Explained(const std::string& errors) const {
    static const RE2 kQuoted(R"(error: '(\w+)')");
    std::string log = CountErrors(errors) >= CountErrors(whole_log_) && !whole_log_.empty()
                          ? whole_log_
                          : host_.workspace().Tidy(errors);
    re2::StringPiece rest(errors);
    for (std::string name; RE2::FindAndConsume(&rest, kQuoted, &name);) {
      const std::string header = headers_.lacks().MissingHeaderOf(name);
      if (!header.empty()) return log + fmt::format("{} needs #include <{}>.\n", name, header);
    }
    return log;
  }

  const wire::BuildSpec& spec_;
  const HostBuild host_;
  Headers headers_;
  std::deque<Salvage> salvages_;
  // Of the units that have compiled, and of the first tries of those that were salvaged.
  std::string log_;
  std::string whole_log_;
};

}  // namespace

std::string CpuCompilerVersion() {
  try {
    const std::string text = Capture({.argv = {"g++", "--version"}}).out;
    return text.substr(0, text.find('\n'));
  } catch (const Error& error) {
    return error.what();
  }
}

wire::BuildResult BuildForCpu(const wire::BuildSpec& spec, const BlobReader& blobs) {
  if (spec.source().ends_with(".ptx")) return NeedsGpu("PTX");
  if (spec.source().ends_with(".cubin")) return NeedsGpu("a cubin");
  wire::BuildResult result;
  if (!FindOnPath("g++").empty()) result = CpuBuild(spec, blobs).Run();
  const std::string why = result.has_artifact() ? "" : WhyNoHostCompiler();
  return why.empty() ? result
                     : ResultOf(wire::BuildResult::OUTCOME_NO_COMPILER,
                                "The cpu device cannot compile. " + why);
}

}  // namespace gpubench::worker
