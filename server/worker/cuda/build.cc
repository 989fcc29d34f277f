#include "server/worker/cuda/build.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "proto/common/error.h"
#include "server/worker/base/host_compiler.h"
#include "server/worker/cuda/compilers.h"
#include "server/worker/cuda/cubin.h"
#include "server/worker/cuda/ptxas_log.h"
#include "server/worker/cuda/toolkit.h"

namespace gpubench::worker::cuda {
namespace {

wire::BuildResult Refusal(wire::BuildResult::Outcome outcome, const std::string& why) {
  wire::BuildResult result;
  result.set_outcome(outcome);
  result.set_log(why);
  return result;
}

// nvcc would hand these to a shell, or split them at a comma.
void RequirePlain(const std::string& name, const char* special) {
  if (const std::size_t at = name.find_first_of(special); at != std::string::npos) {
    throw Invalid("nvcc cannot take the character {} in {}. Rename it.", name[at], name);
  }
}

void RequirePlainNames(const wire::BuildSpec& spec) {
  RequirePlain(spec.source(), "\"\n");
  for (const std::string& folder : spec.include()) RequirePlain(folder, "\"\n\\$`,");
  for (const std::string& library : spec.link()) RequirePlain(library, "\"\n\\$`,' \t;&|<>()*?#");
}

std::string Squeezed(std::string text) {
  std::erase(text, ' ');
  return text;
}

// Of a source that is compiled already: the one symbol that `name` spells, mangled or not.
std::string Lookup(const std::string& name, const std::vector<std::string_view>& symbols,
                   const wire::BuildSpec& spec) {
  std::vector<std::string_view> matches;
  for (const std::string_view symbol : symbols) {
    if (symbol == name) return name;
    if (Squeezed(Demangle(symbol).name) == Squeezed(name)) matches.push_back(symbol);
  }
  if (matches.size() == 1) return std::string(matches[0]);
  throw Invalid("{} has {} {}. Name one of these: {}.", spec.source(),
                matches.empty() ? "no" : "more than one", name,
                fmt::join(matches.empty() ? symbols : matches, ", "));
}

void FillArtifact(const wire::BuildSpec& spec, const Compiled& compiled, wire::Artifact& artifact) {
  const std::optional<Cubin> cubin = ReadCubin(compiled.cubin);
  if (!cubin) throw Invalid("{} is not a whole cubin. Make it with nvcc -cubin.", spec.source());
  std::vector<std::string_view> variables;
  for (const Cubin::Variable& variable : cubin->variables) variables.push_back(variable.name);
  std::size_t next = 0;
  const auto find = [&](const std::string& name, const std::vector<std::string_view>& symbols,
                        std::string_view what, std::string_view remedy) {
    if (compiled.names.empty()) return Lookup(name, symbols, spec);
    const std::string& symbol = compiled.names.at(next++);
    if (std::ranges::count(symbols, symbol) != 0) return symbol;
    throw Invalid("{} in {} is not {}. {}", name, spec.source(), what, remedy);
  };
  for (const std::string& entry : spec.entries()) {
    artifact.add_entries(find(entry, cubin->kernels, "a __global__ function",
                              "For a launcher, set kind = \"host\"."));
  }
  for (const std::string& symbol : spec.symbols()) {
    artifact.add_symbols(
        find(symbol, variables, "a __constant__ or __device__ variable", "Check `symbol`."));
  }
  artifact.set_kind(spec.kind());
  artifact.set_image(compiled.cubin);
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
  if (compiled && !compiled->cubin.empty()) return {"nvrtc" + version, *std::move(compiled)};
  // NVRTC's complaints about host code would hide the real error, so nvcc has the last word.
  const std::string no_nvcc = WhyNoNvcc(toolkit);
  if (!compiled || no_nvcc.empty()) return {"nvcc" + version, compilers.CubinByNvcc()};
  compiled->log += "If the file has host code or needs more headers, it needs nvcc. " + no_nvcc;
  return {"nvrtc" + version, *std::move(compiled)};
}

wire::BuildResult BuildKernels(const Toolkit& toolkit, const wire::BuildSpec& spec,
                               const BlobReader& blobs) {
  const Compilers compilers(toolkit, spec, blobs);
  auto [compiler, compiled] = CompileKernels(toolkit, spec, compilers);
  const std::map<std::string, wire::Resources> resources = TakeResources(compiled.log);
  wire::BuildResult result;
  result.set_compiler(compiler);
  result.set_log(compilers.workspace().Tidy(compiled.log));
  if (compiled.cubin.empty() && !spec.source().ends_with(".cubin")) {
    result.set_outcome(wire::BuildResult::OUTCOME_COMPILE_ERROR);
    // A failure is NVRTC's only where there is no nvcc to try.
    result.set_may_need_compiler(compiler.starts_with("nvrtc"));
    return result;
  }
  FillArtifact(spec, compiled, *result.mutable_artifact());
  for (const std::string& entry : result.artifact().entries()) {
    const auto found = resources.find(entry);
    *result.add_resources() = found == resources.end() ? wire::Resources() : found->second;
  }
  return result;
}

wire::BuildResult BuildLaunchers(const Toolkit& toolkit, const wire::BuildSpec& spec,
                                 const BlobReader& blobs) {
  if (spec.source().ends_with(".cu")) {
    wire::BuildResult result = Compilers(toolkit, spec, blobs).LibraryByNvcc();
    result.set_compiler("nvcc " + VersionText(toolkit.version));
    return result;
  }
  if (const std::string why = WhyNoHostCompiler(); !why.empty())
    throw Error(Code::kNotFound, "{}", why);
  const TempDir links;
  std::vector<std::string> flags = LibraryFlags(toolkit, spec, links.path());
  for (const std::filesystem::path& folder : toolkit.include_folders) {
    // Naming the system's own folder would put it before the C++ library's.
    if (folder != "/usr/include") Extend(flags, {"-isystem", folder});
  }
  Extend(flags, {"-Wl,--as-needed", "-lcudart"});
  return BuildHostCxx(spec, blobs, flags);
}

// Tells the errors that are the architecture's from those that are the source's.
void Judge(wire::BuildResult& result) {
  if (result.outcome() != wire::BuildResult::OUTCOME_COMPILE_ERROR) return;
  const auto says = [&](const char* text) { return result.log().find(text) != std::string::npos; };
  if (says("uses too much shared data")) {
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
    return Refusal(wire::BuildResult::OUTCOME_COMPILE_ERROR, error.what());
  }
  if (error.code() != Code::kNotFound) throw;
  return Refusal(wire::BuildResult::OUTCOME_NO_COMPILER, error.what());
}

}  // namespace gpubench::worker::cuda
