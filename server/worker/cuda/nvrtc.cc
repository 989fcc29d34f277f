#include "server/worker/cuda/nvrtc.h"

#include <nvrtc.h>

#include <algorithm>
#include <memory>

#include "server/worker/cuda/library.h"

namespace gpubench::worker::cuda {
namespace {

// The first version with a cache, and with family targets such as sm_100f.
constexpr int kCuda129 = 12090;

struct NvrtcApi {
  explicit NvrtcApi(const Toolkit& toolkit) : builtins(toolkit.builtins), library(toolkit.nvrtc) {}

  void Check(nvrtcResult result) const {
    if (result == NVRTC_SUCCESS) return;
    throw Error(Code::kInternal, "NVRTC failed with {}. Run `gpubench doctor`.",
                nvrtcGetErrorString(result));
  }

  // The log, the PTX or the cubin.
  template <typename GetSize, typename Get>
  std::string Fetch(nvrtcProgram program, GetSize get_size, Get get) const {
    std::size_t size = 0;
    Check(get_size(program, &size));
    std::string bytes(size, '\0');
    if (size != 0) Check(get(program, bytes.data()));
    return bytes;
  }

  // NVRTC opens this by its bare name, which succeeds off the loader's path only once it is loaded.
  Library builtins;
  Library library;

  GPUBENCH_IMPORT(nvrtcGetErrorString);
  GPUBENCH_IMPORT(nvrtcGetNumSupportedArchs);
  GPUBENCH_IMPORT(nvrtcGetSupportedArchs);
  GPUBENCH_IMPORT(nvrtcCreateProgram);
  GPUBENCH_IMPORT(nvrtcDestroyProgram);
  GPUBENCH_IMPORT(nvrtcAddNameExpression);
  GPUBENCH_IMPORT(nvrtcCompileProgram);
  GPUBENCH_IMPORT(nvrtcGetProgramLogSize);
  GPUBENCH_IMPORT(nvrtcGetProgramLog);
  GPUBENCH_IMPORT(nvrtcGetCUBINSize);
  GPUBENCH_IMPORT(nvrtcGetCUBIN);
  GPUBENCH_IMPORT(nvrtcGetPTXSize);
  GPUBENCH_IMPORT(nvrtcGetPTX);
  GPUBENCH_IMPORT(nvrtcGetLoweredName);
};

}  // namespace

bool KnowsArch(const Toolkit& toolkit, std::string_view arch) {
  const NvrtcApi api(toolkit);
  int count = 0;
  api.Check(api.nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  api.Check(api.nvrtcGetSupportedArchs(known.data()));
  if (arch.ends_with('a') || (arch.ends_with('f') && toolkit.version >= kCuda129))
    arch.remove_suffix(1);
  return std::ranges::any_of(known, [&](int each) { return arch == fmt::format("sm_{}", each); });
}

Compiled CompileWithNvrtc(const Toolkit& toolkit, const std::string& source,
                          const std::string& arch, std::vector<std::string> options,
                          const std::vector<std::string>& names) {
  const NvrtcApi api(toolkit);
  nvrtcProgram program = nullptr;
  api.Check(
      api.nvrtcCreateProgram(&program, source.c_str(), "gpubench-unit.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(api.nvrtcDestroyProgram)> owner(
      &program, api.nvrtcDestroyProgram);
  for (const std::string& name : names)
    api.Check(api.nvrtcAddNameExpression(program, name.c_str()));

  options.push_back("--gpu-architecture=" + arch);
  // Its cache would initialise the driver, and make compile times depend on the past.
  if (toolkit.version >= kCuda129) options.emplace_back("--no-cache");
  for (const auto& folder : toolkit.include_folders) options.push_back("-I" + folder.string());
  std::vector<const char*> pointers(options.size());
  std::ranges::transform(options, pointers.begin(), &std::string::c_str);
  const nvrtcResult result =
      api.nvrtcCompileProgram(program, static_cast<int>(pointers.size()), pointers.data());

  Compiled compiled{.log = api.Fetch(program, api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog)};
  std::erase(compiled.log, '\0');
  if (result != NVRTC_SUCCESS) return compiled;
  for (const std::string& name : names) {
    const char* lowered = nullptr;
    if (api.nvrtcGetLoweredName(program, name.c_str(), &lowered) != NVRTC_SUCCESS) return compiled;
    compiled.names.emplace_back(lowered);
  }
  compiled.cubin = api.Fetch(program, api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN);
  compiled.ptx = api.Fetch(program, api.nvrtcGetPTXSize, api.nvrtcGetPTX);
  return compiled;
}

}  // namespace gpubench::worker::cuda
