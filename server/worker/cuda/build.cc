#include "server/worker/cuda/build.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "proto/common/error.h"
#include "server/worker/base/host_build.h"
#include "server/worker/base/host_compiler.h"
#include "server/worker/base/layouts.h"
#include "server/worker/base/siblings.h"
#include "server/worker/base/thunk.h"
#include "server/worker/cuda/code_digest.h"
#include "server/worker/cuda/compilers.h"
#include "server/worker/cuda/cubin.h"
#include "server/worker/cuda/prebuilt.h"
#include "server/worker/cuda/ptxas_log.h"
#include "server/worker/cuda/reach.h"
#include "server/worker/cuda/toolkit.h"

namespace gpubench::worker::cuda {
namespace {

// nvcc would hand these to a shell, or split them at a comma.
void RequirePlain(const std::string& name, const char* special) {
  if (const std::size_t at = name.find_first_of(special); at != std::string::npos) {
    throw Invalid("nvcc cannot take the character {} in {}. Rename it.", name[at], name);
  }
}

void RequirePlainNames(const wire::BuildSpec& spec) {
  RequirePlain(spec.source(), "\"\n");
  for (const std::string& source : spec.more_sources()) RequirePlain(source, "\"\n");
  for (const std::string& folder : spec.include()) RequirePlain(folder, "\"\n\\$`,");
  for (const std::string& library : spec.link()) RequirePlain(library, "\"\n\\$`,' \t;&|<>()*?#");
}

constexpr const char* kTooMuchShared = "uses too much shared data";

using Resources = std::map<std::string, wire::Resources>;

bool IsTemplate(const Named& entry) { return entry.name.find('<') != std::string::npos; }

// Whether the kernel or the variable is in the cubin, under the name that the compiler gave.
std::string Require(const std::string& symbol, const Named& named, bool is_entry,
                    const Cubin& cubin, const wire::BuildSpec& spec) {
  if (is_entry ? std::ranges::count(cubin.kernels, symbol) > 0
               : std::ranges::count(cubin.variables, symbol, &Cubin::Variable::name) > 0)
    return symbol;
  throw Invalid("{} in {} is not {}", named.name, spec.source(),
                is_entry ? R"(a __global__ function. For a launcher, set kind = "host".)"
                         : "a __constant__ or __device__ variable. Check `symbol`.");
}

// `all` are the entries that were compiled, of which `one` has some.
wire::Artifact ArtifactOf(const wire::BuildSpec& one, const std::vector<Named>& all,
                          const Compiled& compiled) {
  const std::optional<Cubin> cubin = ReadCubin(compiled.cubin);
  if (!cubin) throw Invalid("{} is not a whole cubin. Make it with nvcc -cubin.", one.source());
  wire::Artifact artifact;
  artifact.set_kind(one.kind());
  artifact.set_image(compiled.cubin);
  if (compiled.names.empty()) {
    FindInPrebuilt(one, *cubin, artifact);
    return artifact;
  }
  ReadLayouts(one, artifact);
  for (const Named& entry : EntriesOf(one)) {
    const std::size_t index = std::ranges::find(all, entry.key, &Named::key) - all.begin();
    wire::Layout& function = *artifact.mutable_entry_layouts(artifact.entries_size());
    artifact.add_entries(Require(compiled.names.at(index), entry, /*is_entry=*/true, *cubin, one));
    const auto types = Demangle(compiled.names[index]).parameters;
    for (int i = 0;
         types && std::ssize(*types) == function.members_size() && i < function.members_size(); ++i)
      function.mutable_members(i)->set_name((*types)[i]);
  }
  for (const Named& symbol : SymbolsOf(one)) {
    artifact.add_symbols(Require(compiled.names.at(all.size() + artifact.symbols_size()), symbol,
                                 /*is_entry=*/false, *cubin, one));
  }
  return artifact;
}

// Naming a template or a static kernel adds code to a compilation. That can change how a function
// is inlined and where a variable lies, and so the code of any kernel that uses one.
bool DependsOnSiblings(const wire::BuildResult& result, const std::string& ptx) {
  return !std::ranges::all_of(result.artifact().kernels(), [&](const std::string& kernel) {
    return IsSelfContained(ptx, kernel);
  });
}

// The compiler's name, and what it made.
std::pair<std::string, Compiled> CompileKernels(const Toolkit& toolkit, const wire::BuildSpec& spec,
                                                const Compilers& compilers) {
  const std::string version = " " + VersionText(toolkit.version);
  if (spec.source().ends_with(".cubin")) {
    return {"prebuilt", {.cubin = ReadFile(compilers.workspace().root() / spec.source())}};
  }
  if (spec.source().ends_with(".ptx")) return {"ptxas" + version, compilers.CubinFromPtx()};
  std::optional<Compiled> compiled = compilers.CubinByNvrtc();
  // nvcc has the same assembler, and would only repeat its refusal.
  if (compiled &&
      (!compiled->cubin.empty() || compiled->log.find(kTooMuchShared) != std::string::npos))
    return {"nvrtc" + version, *std::move(compiled)};
  // NVRTC's complaints about host code would hide the real error, so nvcc has the last word.
  const std::string no_nvcc = WhyNoNvcc(toolkit);
  if (!compiled || no_nvcc.empty()) return {"nvcc" + version, compilers.CubinByNvcc()};
  compiled->log += "If the file has host code or needs more headers, it needs nvcc. " + no_nvcc;
  return {"nvrtc" + version, *std::move(compiled)};
}

wire::BuildResult BuildKernels(const Toolkit& toolkit, const wire::BuildSpec& spec,
                               const BlobReader& blobs) {
  const Compilers compilers(toolkit, spec, blobs);
  std::string compiler;
  Compiled compiled;
  std::tie(compiler, compiled) = CompileKernels(toolkit, spec, compilers);
  Resources resources = TakeResources(compiled.log);
  wire::BuildResult common;
  common.set_compiler(compiler);
  common.set_log(compilers.workspace().Tidy(compiled.log));
  if (compiled.cubin.empty() && !spec.source().ends_with(".cubin")) {
    common.set_outcome(wire::BuildResult::OUTCOME_COMPILE_ERROR);
    // A failure is NVRTC's only where there is no nvcc to try.
    common.set_may_need_compiler(compiler.starts_with("nvrtc") &&
                                 compiled.log.find(kTooMuchShared) == std::string::npos);
    return common;
  }
  const std::vector<Named> all = AllEntriesOf(spec);
  bool adds_code = false;
  for (std::size_t i = 0; i < all.size() && !spec.siblings().empty() && !compiled.names.empty();
       ++i) {
    adds_code |= IsTemplate(all[i]) || compiled.ptx.find(".visible .entry " + compiled.names[i] +
                                                         "(") == std::string::npos;
  }
  return FinishEach(spec, [&](const wire::BuildSpec& one) {
    wire::BuildResult result = common;
    wire::Artifact& artifact = *result.mutable_artifact() = ArtifactOf(one, all, compiled);
    *artifact.mutable_kernels() = artifact.entries();
    for (const std::string& entry : artifact.entries()) *result.add_resources() = resources[entry];
    // Only a compiler's PTX is regular enough to be read.
    result.set_code_digest(DigestOfKernels(artifact, compiled.names.empty() ? "" : compiled.ptx));
    wire::DeviceCode& code = *result.add_device_code();
    *code.mutable_kernels() = artifact.kernels();
    if (spec.keeps_ptx()) code.set_ptx(compiled.ptx);
    return adds_code && DependsOnSiblings(result, compiled.ptx)
               ? ResultOf(wire::BuildResult::OUTCOME_UNSHARED)
               : result;
  });
}

// Gives a launcher the most that any of the kernels which it can launch needs.
void AddKernelsOf(const Named& launcher, const BuiltLibrary& library, const Resources& resources,
                  wire::BuildResult& result) {
  const std::set<std::string> reached =
      ReachOf(library.objects, {ExportName(launcher)}, Constructors::kLeftOut).reached;
  wire::Resources& most = *result.add_resources();
  for (const auto& [kernel, used] : resources) {
    if (!used.has_registers() || !reached.contains(Signature(kernel))) continue;
    result.mutable_artifact()->add_kernels(kernel);
    most.set_registers(std::max(most.registers(), used.registers()));
    most.set_spill_bytes(std::max(most.spill_bytes(), used.spill_bytes()));
  }
}

// Each of the artifact's kernels is taken from the last cubin that has it.
void AddDeviceCode(const BuiltLibrary& library, bool keeps_ptx, wire::BuildResult& result) {
  std::set<std::string, std::less<>> due(result.artifact().kernels().begin(),
                                         result.artifact().kernels().end());
  for (const std::string& image : library.cubins | std::views::reverse) {
    wire::DeviceCode code;
    const Cubin cubin = ReadCubin(image).value_or(Cubin());
    for (const std::string_view kernel : cubin.kernels) {
      if (due.erase(std::string(kernel)) > 0) code.add_kernels(std::string(kernel));
    }
    if (code.kernels().empty()) continue;
    code.set_cubin(image);
    if (keeps_ptx) code.set_ptx(library.ptx);
    *result.add_device_code() = std::move(code);
  }
}

wire::BuildResult BuildWithNvcc(const Toolkit& toolkit, const wire::BuildSpec& spec,
                                const BlobReader& blobs) {
  const Compilers compilers(toolkit, spec, blobs);
  BuiltLibrary library = compilers.LibraryByNvcc();
  const Resources resources = TakeResources(library.log);
  wire::BuildResult common;
  common.set_compiler("nvcc " + VersionText(toolkit.version));
  common.set_log(library.log);
  if (library.path.empty()) {
    common.set_outcome(wire::BuildResult::OUTCOME_COMPILE_ERROR);
    return common;
  }
  const bool adds_code =
      !spec.siblings().empty() && std::ranges::any_of(AllEntriesOf(spec), IsTemplate);
  return FinishEach(spec, [&](const wire::BuildSpec& one) {
    wire::BuildResult result = common;
    *result.mutable_artifact() = ThunkArtifact(one, library.path);
    for (const Named& entry : EntriesOf(one)) AddKernelsOf(entry, library, resources, result);
    result.set_code_digest(DigestOfLaunchers(result.artifact(), library));
    AddDeviceCode(library, spec.keeps_ptx(), result);
    // Of one that launches no kernel, the host's code is what is timed.
    const bool is_unshared = adds_code && (result.artifact().kernels().empty() ||
                                           DependsOnSiblings(result, library.ptx) ||
                                           InitialisesTemplates(library.objects[0]));
    return is_unshared ? ResultOf(wire::BuildResult::OUTCOME_UNSHARED) : result;
  });
}

wire::BuildResult BuildLaunchers(const Toolkit& toolkit, const wire::BuildSpec& spec,
                                 const BlobReader& blobs) {
  if (IsCudaSource(spec.source()) || std::ranges::any_of(spec.more_sources(), IsCudaSource))
    return BuildWithNvcc(toolkit, spec, blobs);
  if (const std::string why = WhyNoHostCompiler(); !why.empty())
    throw Error(Code::kNotFound, "{}", why);
  const TempDir links;
  std::vector<std::string> headers;
  for (const std::filesystem::path& folder : toolkit.include_folders) {
    // Naming the system's own folder would put it before the C++ library's.
    if (folder != "/usr/include") Extend(headers, {"-isystem", folder});
  }
  std::vector<std::string> libraries = LibraryFlags(toolkit, spec, links.path());
  Extend(libraries, {"-Wl,--as-needed", "-lcudart"});
  return BuildHostCxx(spec, blobs, headers, libraries);
}

// Tells the errors that are the architecture's from those that are the source's.
void Judge(wire::BuildResult& result) {
  if (result.outcome() != wire::BuildResult::OUTCOME_COMPILE_ERROR) return;
  const auto says = [&](const char* text) { return result.log().find(text) != std::string::npos; };
  if (says(kTooMuchShared)) {
    result.set_outcome(wire::BuildResult::OUTCOME_UNLAUNCHABLE);
  } else if (says("is higher than default SM version") ||
             says("cannot be compiled for architecture") || says("cannot be compiled to future")) {
    result.set_outcome(wire::BuildResult::OUTCOME_UNSUPPORTED);
  } else if (says("not supported on .target") || says("requires .target")) {
    result.mutable_log()->append(
        "Name the architecture that the code needs, as in requires = \"sm_90a\".\n");
  }
}

}  // namespace

wire::BuildResult Build(const wire::BuildSpec& spec, const BlobReader& blobs) try {
  const Toolkit toolkit = spec.toolkit().empty() ? FindToolkit() : OpenToolkit(spec.toolkit());
  if (!KnowsArch(toolkit, spec.arch())) {
    throw Error(Code::kNotFound,
                "CUDA {} cannot build for \"{}\". Set CUDA_HOME to a toolkit that has that target.",
                VersionText(toolkit.version), spec.arch());
  }
  RequirePlainNames(spec);
  wire::BuildResult result = spec.kind() == wire::BuildSpec::KIND_HOST
                                 ? BuildLaunchers(toolkit, spec, blobs)
                                 : BuildKernels(toolkit, spec, blobs);
  Judge(result);
  return result;
} catch (const Error& error) {
  if (error.code() == Code::kInvalidArgument) {
    return ResultOf(wire::BuildResult::OUTCOME_COMPILE_ERROR, error.what());
  }
  if (error.code() != Code::kNotFound) throw;
  return ResultOf(wire::BuildResult::OUTCOME_NO_COMPILER, error.what());
}

}  // namespace gpubench::worker::cuda
