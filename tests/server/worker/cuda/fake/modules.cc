// Loading real cubins and PTX, and what they say of their kernels.
#include <dlfcn.h>
#include <elf.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "server/worker/cuda/cubin.h"
#include "tests/server/worker/cuda/fake/state.h"

namespace gpubench::fake {
namespace {

using worker::cuda::Cubin;

// In a section .nv.info.KERNEL, each record is a format, an attribute and 16 bits, which in this
// format are the size of what follows.
constexpr char kSizedFormat = 4;
constexpr char kMaxThreads = 0x05;
constexpr char kParameter = 0x17;
constexpr char kClusterSize = 0x3d;
// What sm_90 and later count into each kernel's shared memory for the system.
constexpr int kReservedShared = 1024;

template <typename Number>
Number At(std::string_view bytes, std::size_t offset) {
  Number number{};
  bytes.copy(reinterpret_cast<char*>(&number), sizeof(number), offset);
  return number;
}

void ReadRecord(char attribute, std::string_view value, CUfunc_st& function) {
  if (attribute == kParameter) {
    const std::size_t ordinal = At<std::uint16_t>(value, 4);
    function.parameters.resize(std::max(function.parameters.size(), ordinal + 1));
    function.parameters[ordinal] = {At<std::uint16_t>(value, 6), At<std::uint32_t>(value, 8) >> 18};
  } else if (attribute == kMaxThreads) {
    function.attributes[CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] =
        At<int>(value, 0) * At<int>(value, 4) * At<int>(value, 8);
  } else if (attribute == kClusterSize) {
    function.attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH] = At<int>(value, 0);
    function.attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT] = At<int>(value, 4);
    function.attributes[CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH] = At<int>(value, 8);
  }
}

CUfunc_st ReadFunction(const Cubin& cubin, const std::string& name) {
  CUfunc_st function{.name = name, .attributes = {{CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024}}};
  int shared = 0;
  for (const Cubin::Section& section : cubin.sections) {
    if (section.name == ".nv.shared." + name) {
      const int reserved = Setting("FAKE_CUDA_ARCH", 90) >= 90 ? kReservedShared : 0;
      shared = std::max(0, static_cast<int>(section.size) - reserved);
    }
    if (section.name != ".nv.info." + name) continue;
    for (std::string_view rest = section.content; !rest.empty();) {
      const std::size_t size = rest[0] == kSizedFormat ? At<std::uint16_t>(rest, 2) : 0;
      ReadRecord(rest[1], rest.substr(4, size), function);
      rest = rest.substr(4 + size);
    }
  }
  function.attributes[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = shared;
  function.attributes[CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] =
      kDefaultSharedBytes - shared;
  return function;
}

// Reads only the kernels' names and scalar parameters, which is enough for the worker's own.
// The numbers are nvcc's own, and small.
// NOLINTBEGIN(bugprone-unchecked-string-to-number-conversion)
CUmod_st ReadPtx(const char* text) {
  CUmod_st module;
  std::vector<std::pair<std::size_t, std::size_t>>* parameters = nullptr;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    int first = 0;
    int second = 0;
    // PTX 8.4 came with CUDA 12.4, and 9.0 with 13.0.
    if (std::sscanf(line.c_str(), ".version %d.%d", &first, &second) == 2 &&
        (first + 4) * 1000 + second * 10 > DriverVersion()) {
      throw Refusal{CUDA_ERROR_UNSUPPORTED_PTX_VERSION};
    }
    if (std::sscanf(line.c_str(), ".target sm_%d", &first) == 1 &&
        first > Setting("FAKE_CUDA_ARCH", 90))
      throw Refusal{CUDA_ERROR_INVALID_PTX};
    if (constexpr std::string_view kEntry = ".visible .entry "; line.starts_with(kEntry)) {
      const std::string name = line.substr(kEntry.size(), line.find('(') - kEntry.size());
      module.functions[name] = std::make_shared<CUfunc_st>(ReadFunction({}, name));
      parameters = &module.functions[name]->parameters;
    }
    if (parameters != nullptr && std::sscanf(line.c_str(), " .param .%*c%d", &first) == 1) {
      const std::size_t size = first / 8;
      const std::size_t end =
          parameters->empty() ? 0 : parameters->back().first + parameters->back().second;
      parameters->emplace_back((end + size - 1) / size * size, size);
    }
    if (line == "{") parameters = nullptr;
  }
  Require(!module.functions.empty(), "neither a cubin nor PTX", CUDA_ERROR_INVALID_IMAGE);
  Trace("compile PTX");
  return module;
}
// NOLINTEND(bugprone-unchecked-string-to-number-conversion)

void RequireFit(const Elf64_Ehdr& header) {
  // CUDA 13 writes this format for every GPU, and 12.8 first did for Blackwell.
  const bool is_new_format = header.e_ident[EI_ABIVERSION] >= 8;
  const long long built_for = header.e_flags >> (is_new_format ? 8 : 0) & 0xff;
  Require(!is_new_format || DriverVersion() >= (built_for >= 100 ? 12080 : 13000),
          "the cubin is of a later CUDA than the driver", CUDA_ERROR_INVALID_IMAGE);
  const long long gpu = Setting("FAKE_CUDA_ARCH", 90);
  const bool is_tegra = gpu == 72 || gpu == 87 || gpu == 101 || gpu == 110;
  if (built_for != gpu && (is_tegra || built_for / 10 != gpu / 10 || built_for > gpu))
    throw Refusal{CUDA_ERROR_NO_BINARY_FOR_GPU};
}

CUmod_st ReadModule(const void* image) {
  if (std::strncmp(static_cast<const char*>(image), ELFMAG, SELFMAG) != 0)
    return ReadPtx(static_cast<const char*>(image));
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof(header));
  RequireFit(header);
  const std::size_t size = std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                                    header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr));
  const std::optional<Cubin> cubin =
      worker::cuda::ReadCubin({static_cast<const char*>(image), size});
  Require(cubin.has_value(), "not a cubin", CUDA_ERROR_INVALID_IMAGE);
  CUmod_st module;
  for (const std::string_view kernel : cubin->kernels) {
    const std::string name(kernel);
    module.functions[name] = std::make_shared<CUfunc_st>(ReadFunction(*cubin, name));
  }
  for (const Cubin::Variable& variable : cubin->variables) {
    if (variable.size == 0) continue;
    module.variables[std::string(variable.name)] = {Reserve(variable.size)->address, variable.size};
  }
  return module;
}

}  // namespace

std::shared_ptr<CUfunc_st> FunctionAt(CUfunction handle) {
  for (const auto& [module, owner] : Now().modules.live()) {
    for (const auto& [name, function] : module->functions) {
      if (function.get() == handle) return function;
    }
  }
  throw Refusal{CUDA_ERROR_INVALID_HANDLE, "not a function of a live module"};
}

extern "C" {

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return Call(__func__, Needs::kIdle, [&] {
    const char* loading = std::getenv("CUDA_MODULE_LOADING");
    // Python may, and is still held to having no first launch behind a stream blocker.
    const bool is_python = ::dlsym(RTLD_DEFAULT, "Py_Initialize") != nullptr;
    Require(is_python || (loading != nullptr && loading == std::string("EAGER")),
            "modules would load lazily");
    *module = Now().modules.Add(ReadModule(image));
  });
}

CUresult cuModuleUnload(CUmodule hmod) {
  return Call(__func__, Needs::kIdle, [&] {
    for (const auto& [name, range] : Now().modules.At(hmod)->variables) Release(range.first);
    Now().modules.Remove(hmod);
  });
}

CUresult cuModuleGetFunction(CUfunction* hfunc, CUmodule hmod, const char* name) {
  return Call(__func__, Needs::kContext, [&] {
    const auto& functions = Now().modules.At(hmod)->functions;
    if (!functions.contains(name)) throw Refusal{CUDA_ERROR_NOT_FOUND};
    *hfunc = functions.at(name).get();
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* dptr, std::size_t* bytes, CUmodule hmod, const char* name) {
  return Call(__func__, Needs::kContext, [&] {
    const auto& variables = Now().modules.At(hmod)->variables;
    if (!variables.contains(name)) throw Refusal{CUDA_ERROR_NOT_FOUND};
    std::tie(*dptr, *bytes) = variables.at(name);
  });
}

CUresult cuFuncGetAttribute(int* pi, CUfunction_attribute attrib, CUfunction hfunc) {
  return Call(__func__, Needs::kContext, [&] { *pi = FunctionAt(hfunc)->attributes[attrib]; });
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value) {
  return Call(__func__, Needs::kContext, [&] {
    auto& attributes = FunctionAt(hfunc)->attributes;
    Require(attrib == CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED ||
                (attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES &&
                 value <= kMaxSharedBytes - attributes[CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES]),
            "the attribute cannot have that value");
    attributes[attrib] = value;
  });
}

CUresult cuFuncGetParamInfo(CUfunction func, std::size_t paramIndex, std::size_t* paramOffset,
                            std::size_t* paramSize) {
  return Call(__func__, Needs::kContext, [&] {
    const auto& parameters = FunctionAt(func)->parameters;
    if (paramIndex >= parameters.size()) throw Refusal{CUDA_ERROR_INVALID_VALUE};
    std::tie(*paramOffset, *paramSize) = parameters[paramIndex];
  });
}

}  // extern "C"
}  // namespace gpubench::fake
