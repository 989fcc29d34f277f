#include "server/worker/base/host_build.h"

#include <fmt/format.h>

#include "proto/common/digest.h"
#include "server/worker/base/elf.h"
#include "server/worker/base/host_compiler.h"
#include "server/worker/base/siblings.h"
#include "server/worker/base/thunk.h"

namespace gpubench::worker {

namespace {

constexpr const char* kPrelude = "gpubench-prelude.h";

// The library has only what its entries reach. Its notes hold a hash of the whole file.
std::string DigestOfLibrary(const std::string& image) {
  const Elf elf(image);
  std::string loaded;
  for (const Elf64_Shdr& section : elf.sections()) {
    if ((section.sh_flags & SHF_ALLOC) != 0 && section.sh_type != SHT_NOTE)
      loaded += elf.Describe(section);
  }
  return Digest(loaded);
}

}  // namespace

HostBuild::HostBuild(const wire::BuildSpec& spec, const BlobReader& blobs, Words options)
    : spec_(spec),
      workspace_(spec, blobs),
      options_(std::move(options)),
      compiler_(HostCompilerName()) {
  AppendThunk(spec, blobs, workspace_);
  WriteFile(workspace_.Scratch(kPrelude), IncludeOwn("describe.h", spec));
}

HostBuild::Words HostBuild::SourceOf(std::size_t unit) const {
  const std::string& source = workspace_.sources().at(unit);
  Words words = workspace_.preprocessor_flags();
  if (unit == 0) Extend(words, {"-include", workspace_.Scratch(kPrelude)});
  const bool is_c = unit > 0 && source.ends_with(".c");
  Extend(words, {"-Dmain=gpubench_unused_main", "-x", is_c ? "c" : "c++", source});
  return words;
}

Workspace::Step HostBuild::Run(const Words& arguments) const {
  Words argv = {"g++", "-std=gnu++20", "-O2", "-pipe", "-fmax-errors=20"};
  // Otherwise an edit elsewhere in the file moves a loop across a cache line, and changes its time.
  Extend(argv, {"-falign-functions=64", "-falign-loops=32"});
  // Work whose result goes to a global variable stays, although nothing reads that.
  argv.emplace_back("-fno-ipa-reference-addressable");
  Extend(argv, options_);
  Extend(argv, Split(kPrivateCompileFlags, ","));
  Extend(argv, arguments);
  if (std::ranges::count(arguments, "c") > 0)
    std::erase_if(argv, [](const std::string& word) { return word.starts_with("-std="); });
  // The cpu device passes those folders on itself, after its own.
  return workspace_.Run(argv, spec_.arch() == "cpu" ? Words{"CPATH="} : Words());
}

std::filesystem::path HostBuild::ObjectOf(std::size_t unit) const {
  return workspace_.Scratch(fmt::format("unit-{}.o", unit));
}

Workspace::Step HostBuild::Compile(std::size_t unit, Words arguments) const {
  // Only the first unit has entries. The others stay as separate as their author has made them.
  if (unit == 0) arguments.emplace_back("-flto");
  Extend(arguments, {"-c", "-o", ObjectOf(unit)});
  return Run(arguments);
}

wire::BuildResult HostBuild::Link(const wire::BuildSpec& one, const Words& flags) const {
  if (!spec_.siblings().empty() && InitialisesTemplates(ReadFile(ObjectOf(0))))
    return ResultOf(wire::BuildResult::OUTCOME_UNSHARED);
  const std::filesystem::path library = workspace_.Scratch("library.so");
  const std::filesystem::path exports = workspace_.Scratch("exports");
  WriteFile(exports, ExportsOf(one));
  // The order in which the compiler has met the functions depends on the siblings.
  Words arguments = {"-shared",
                     "-flto",
                     "-flto-partition=none",
                     fmt::format("-Wl,{},--sort-section=name", kPrivateLinkFlags),
                     "-Xlinker",
                     "--version-script=" + exports.string(),
                     "-o",
                     library};
  for (std::size_t unit = 0; unit < units(); ++unit) arguments.push_back(ObjectOf(unit));
  for (const std::string& option : options_) {
    if (option.starts_with("-l")) arguments.push_back(option);
  }

  Extend(arguments, flags);
  const Workspace::Step step = Run(arguments);
  wire::BuildResult result = ResultOf(
      step.ok ? wire::BuildResult::OUTCOME_BUILT : wire::BuildResult::OUTCOME_COMPILE_ERROR,
      step.log);
  result.set_compiler(compiler_);
  if (!step.ok) return result;
  *result.mutable_artifact() = ThunkArtifact(one, library);
  result.set_code_digest(DigestOfLibrary(result.artifact().image()));
  return result;
}

wire::BuildResult BuildHostCxx(const wire::BuildSpec& spec, const BlobReader& blobs,
                               const HostBuild::Words& compile_flags,
                               const HostBuild::Words& link_flags) {
  const HostBuild build(spec, blobs, HostOptions(spec));
  std::string log;
  for (std::size_t unit = 0; unit < build.units(); ++unit) {
    HostBuild::Words arguments = build.SourceOf(unit);
    Extend(arguments, compile_flags);
    const Workspace::Step step = build.Compile(unit, arguments);
    log += step.log;
    if (step.ok) continue;
    wire::BuildResult failure = ResultOf(wire::BuildResult::OUTCOME_COMPILE_ERROR, log);
    failure.set_compiler(HostCompilerName());
    return failure;
  }
  HostBuild::Words flags;
  for (const std::string& name : spec.link()) flags.push_back("-l" + name);
  Extend(flags, link_flags);
  return FinishEach(spec, [&](const wire::BuildSpec& one) {
    wire::BuildResult result = build.Link(one, flags);
    result.mutable_log()->insert(0, log);
    return result;
  });
}

}  // namespace gpubench::worker
