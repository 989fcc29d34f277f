#include "server/worker/cuda/compilers.h"

#include <re2/re2.h>

#include <set>
#include <sstream>

#include "proto/common/error.h"
#include "server/worker/base/host_compiler.h"
#include "server/worker/base/thunk.h"
#include "server/worker/cuda/toolkit.h"

namespace gpubench::worker::cuda {
namespace {

namespace fs = std::filesystem;

// Under NVRTC these are empty, and standard.h has what kernels use of them.
constexpr std::array kStandIns = {"assert.h", "cassert",  "float.h", "cfloat",   "limits.h",
                                  "climits",  "math.h",   "cmath",   "stddef.h", "cstddef",
                                  "stdint.h", "cstdint",  "stdio.h", "cstdio",   "stdlib.h",
                                  "cstdlib",  "string.h", "cstring", "cuda.h"};

constexpr std::string_view kMarker = "gpubench_marker_";

// NVRTC finds files from the process's folder, and writes their paths into the code as it got them.
class WorkingFolder {
 public:
  explicit WorkingFolder(const fs::path& folder) { fs::current_path(folder); }
  WorkingFolder(const WorkingFolder&) = delete;
  WorkingFolder& operator=(const WorkingFolder&) = delete;
  ~WorkingFolder() {
    std::error_code gone;
    fs::current_path(previous_.empty() ? "/" : previous_, gone);
  }

 private:
  std::error_code unknown_;
  fs::path previous_ = fs::current_path(unknown_);
};

// Whether device code has looked for a function or a variable of another source.
bool NeedsDeviceLink(const std::string& log) {
  return log.find("Unresolved extern") != std::string::npos ||
         log.find("is treated as a static definition") != std::string::npos;
}

// Removes lines such as ".global .u64 gpubench_marker_0 = generic(table);" from `ptx`, and returns
// the names that they point to, by their numbers.
std::vector<std::string> TakeMarkers(std::string& ptx, std::size_t count) {
  std::vector<std::string> names(count);
  std::istringstream lines(std::exchange(ptx, ""));
  for (std::string line; std::getline(lines, line);) {
    const std::size_t marker = line.find(kMarker);
    const std::size_t equals = line.find(" = ");
    if (marker == std::string::npos || equals == std::string::npos) {
      ptx += line + "\n";
      continue;
    }
    const std::size_t start = std::max(equals + 3, line.find('(') + 1);
    names.at(std::stoul(line.substr(marker + kMarker.size()))) =
        line.substr(start, line.find_first_of(");", start) - start);
  }
  return names;
}

}  // namespace

std::vector<std::string> LibraryFlags(const Toolkit& toolkit, const wire::BuildSpec& spec,
                                      const fs::path& scratch) {
  std::vector<std::string> names = {"cudart"};
  names.insert(names.end(), spec.link().begin(), spec.link().end());
  for (const std::string& option : HostOptions(spec)) {
    if (option.starts_with("-l")) names.push_back(option.substr(2));
  }
  std::vector<std::string> flags;
  for (const fs::path& folder : toolkit.library_folders) {
    Extend(flags, {"-L" + folder.string(), "-L" + (folder / "stubs").string(), "-Xlinker",
                   "-rpath=" + folder.string()});
    for (const fs::path& file : fs::directory_iterator(folder)) {
      const std::string plain = file.stem();
      std::error_code linked_already;
      if (std::ranges::any_of(names, [&](auto& name) { return plain == "lib" + name + ".so"; }))
        fs::create_symlink(file, scratch / plain, linked_already);
    }
  }
  flags.push_back("-L" + scratch.string());
  return flags;
}

std::string NvccInstallCommand(const Toolkit& toolkit) {
  if (toolkit.version / 1000 > 12) return ToolkitInstallCommand();
  return "conda install -c conda-forge cuda-nvcc cuda-nvrtc-dev cuda-version=12";
}

std::string WhyNoNvcc(const Toolkit& toolkit) {
  if (!toolkit.nvcc.empty()) return WhyNoHostCompiler();
  return fmt::format("The CUDA Toolkit in {} has no nvcc. Run `{}`.", toolkit.root.string(),
                     NvccInstallCommand(toolkit));
}

Compilers::Compilers(const Toolkit& toolkit, const wire::BuildSpec& spec, const BlobReader& blobs)
    : toolkit_(toolkit),
      spec_(spec),
      blobs_(blobs),
      workspace_(spec, blobs),
      options_(ReadOptions(spec)) {}

std::optional<Compiled> Compilers::CubinByNvrtc() const {
  if (!options_.nvrtc || std::ranges::any_of(spec_.more_sources(), IsCudaSource))
    return std::nullopt;
  for (const char* header : kStandIns) WriteFile(workspace_.Scratch("standard") / header, "");
  std::vector<std::string> options = {"--pre-include=" + SharedFile("standard.h").string(),
                                      "--ptxas-options=-v"};
  // NVRTC cannot put a macro aside, so one that would break our header is defined after that.
  static const RE2 kDefine(R"(--define-macro=(\w+)(=?)(.*))");
  std::string macros;
  for (const std::string& option : *options_.nvrtc) {
    std::string name;
    std::string equals;
    std::string value;
    if (RE2::FullMatch(option, kDefine, &name, &equals, &value) && OwnWords().contains(name)) {
      macros += fmt::format("#define {} {}\n", name, equals.empty() ? "1" : value);
    } else {
      options.push_back(option);
    }
  }
  Extend(options, IncludeFlags());
  options.push_back("-I" + workspace_.Scratch("standard").string());
  const WorkingFolder folder(workspace_.root());
  return CompileWithNvrtc(toolkit_, UnitOfKernels(macros), options_.arch, options, Addresses());
}

Compiled Compilers::CubinByNvcc() const {
  Compiled compiled = CubinByNvcc(/*links=*/false);
  const bool links =
      std::ranges::any_of(spec_.more_sources(), IsCudaSource) && NeedsDeviceLink(compiled.log);
  return links ? CubinByNvcc(/*links=*/true) : compiled;
}

// nvcc has no way to ask for a name. Taking an entry's address instantiates it, keeps it if it is
// static, and leaves its name in the PTX.
Compiled Compilers::CubinByNvcc(bool links) const {
  const std::vector<std::string> addresses = Addresses();
  std::string first = UnitOfKernels(/*macros=*/"");
  for (std::size_t i = 0; i < addresses.size(); ++i) {
    first += fmt::format("#line 1 \"<entry>\"\n__device__ const void* {}{} = (const void*)({});\n",
                         kMarker, i, addresses[i]);
  }
  std::string log;
  std::vector<std::string> outputs;
  for (std::size_t i = 0; i < (links ? workspace_.sources().size() : 1); ++i) {
    const std::string& source = workspace_.sources()[i];
    if (i > 0 && !IsCudaSource(source)) continue;
    outputs.push_back(workspace_.Scratch(fmt::format("unit-{}.ptx", i)));
    const Workspace::Step step =
        Nvcc("compute", {"--ptx", links ? "-rdc=true" : "-rdc=false",
                         WriteUnit(i, i == 0 ? first : Unit(source)), "-o", outputs.back()});
    log += step.log;
    if (!step.ok) return {.log = log};
  }
  std::string ptx = ReadFile(outputs[0]);
  std::vector<std::string> names = TakeMarkers(ptx, addresses.size());
  Compiled compiled =
      Assemble(ptx, "the PTX of " + spec_.source(), {outputs.begin() + 1, outputs.end()});
  compiled.names = std::move(names);
  compiled.log.insert(0, log);
  return compiled;
}

Compiled Compilers::CubinFromPtx() const {
  return Assemble(ReadFile(workspace_.root() / spec_.source()), spec_.source());
}

BuiltLibrary Compilers::LibraryByNvcc() const {
  AppendThunk(spec_, blobs_, workspace_);
  const fs::path library = workspace_.Scratch("library.so");
  const fs::path kept = workspace_.Scratch("kept");
  fs::create_directory(kept);
  // With the runtime linked in, each load of the library would start a runtime of its own.
  std::vector<std::string> arguments = {"--shared", "--cudart=shared", "--ptxas-options=-v",
                                        "--keep",   "--keep-dir",      kept};
  Extend(arguments,
         {"-Xcompiler", kPrivateCompileFlags, "-Xlinker", kPrivateLinkFlags, "-o", library});
  std::vector<std::string> units;
  for (const std::string& source : workspace_.sources()) {
    const std::string prelude = units.empty() ? IncludeOwn("describe.h", spec_) : "";
    units.push_back(
        WriteUnit(units.size(), prelude + "#define main gpubench_unused_main\n" + Unit(source)));
  }
  Extend(arguments, units);
  Extend(arguments, LibraryFlags(toolkit_, spec_, workspace_.Scratch("")));
  for (const std::string& name : spec_.link()) arguments.push_back("-l" + name);
  Workspace::Step step = Nvcc("sm", arguments);
  if (units.size() > 1 && NeedsDeviceLink(step.log)) {
    Extend(arguments, {"-rdc=true", "--nvlink-options=-v"});
    step = Nvcc("sm", arguments);
  }
  if (!step.ok) return {.log = step.log};
  BuiltLibrary built{library, step.log};
  for (const std::string& unit : units) {
    fs::path file = kept / unit;
    built.objects.push_back(ReadFile(file.replace_extension(".o")));
    if (fs::exists(file.replace_extension(".ptx"))) built.ptx += ReadFile(file);
  }
  // The units' names start with "gpubench", and the linker's with "library".
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(kept), {})) {
    if (file.extension() == ".cubin") built.cubins.push_back(ReadFile(file));
  }
  return built;
}

// The macros and the source's name stay off the command line, since nvcc splits its arguments at
// commas and hands them to a shell. So too the runtime's own headers come before a macro such as N.
std::string Compilers::Unit(const std::string& source) const {
  std::string unit;
  for (const wire::Define& define : spec_.defines()) {
    unit += fmt::format("#define {} {}\n", define.name(), define.value());
  }
  return unit + fmt::format("#include \"{}\"\n", source);
}

std::string Compilers::UnitOfKernels(const std::string& macros) const {
  return IncludeOwn("describe.h", spec_) + macros + Unit(spec_.source()) +
         DescribingCode(spec_, blobs_, R"(extern "C" __device__ const)");
}

std::string Compilers::WriteUnit(std::size_t index, const std::string& text) const {
  const std::string& source = workspace_.sources().at(index);
  const bool is_cuda =
      IsCudaSource(source) || (index == 0 && spec_.kind() == wire::BuildSpec::KIND_KERNEL);
  const char* extension = is_cuda ? "cu" : index > 0 && source.ends_with(".c") ? "c" : "cc";
  std::string name =
      fmt::format("gpubench-unit{}.{}", index == 0 ? "" : fmt::format("-{}", index), extension);
  WriteFile(workspace_.root() / name, text);
  return name;
}

std::vector<std::string> Compilers::IncludeFlags() const {
  std::vector<std::string> flags = workspace_.preprocessor_flags();
  std::erase_if(flags, [](const std::string& flag) { return !flag.starts_with("-I"); });
  return flags;
}

std::vector<std::string> Compilers::Addresses() const {
  std::vector<std::string> addresses;
  for (const Named& entry : AllEntriesOf(spec_)) addresses.push_back(AddressOf(entry));
  for (const std::string& symbol : spec_.symbols()) addresses.push_back("&" + symbol);
  return addresses;
}

// A plain -arch=sm_90a would also build for compute_90, where wgmma does not assemble.
Workspace::Step Compilers::Nvcc(std::string_view code,
                                const std::vector<std::string>& arguments) const {
  if (const std::string why = WhyNoNvcc(toolkit_); !why.empty())
    throw Error(Code::kNotFound, "{}", why);
  std::vector<std::string> argv = {
      toolkit_.nvcc, "--forward-unknown-to-host-compiler",
      fmt::format("--generate-code=arch=compute_{0},code={1}_{0}", options_.arch.substr(3), code)};
  Extend(argv, options_.nvcc);
  Extend(argv, IncludeFlags());
  Extend(argv, arguments);
  return workspace_.Run(argv);
}

Compiled Compilers::Assemble(const std::string& ptx, const std::string& shown_as,
                             const std::vector<std::string>& others) const {
  const std::string input = "gpubench-unit.ptx";
  const fs::path output = workspace_.Scratch("unit.cubin");
  WriteFile(workspace_.root() / input, ptx);
  std::vector<std::string> arguments = {"--cubin", "--ptxas-options=-v", input, "-o", output};
  if (!others.empty()) Extend(arguments, {"--device-link", "-rdc=true", "--nvlink-options=-v"});
  Extend(arguments, others);
  Workspace::Step step = Nvcc("sm", arguments);
  for (std::size_t at = 0; (at = step.log.find(input, at)) != std::string::npos;
       at += shown_as.size()) {
    step.log.replace(at, input.size(), shown_as);
  }
  return {.cubin = step.ok ? ReadFile(output) : "", .log = step.log, .ptx = ptx};
}

}  // namespace gpubench::worker::cuda
