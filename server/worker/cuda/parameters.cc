#include "server/worker/cuda/parameters.h"

#include <map>

#include "server/common/types.h"
#include "server/worker/base/arguments.h"
#include "server/worker/cuda/cubin.h"

namespace gpubench::worker::cuda {
namespace {

using Kind = thunk::Parameter::Kind;

const std::map<std::string, wire::Type, std::less<>> kTypes = {
    {"float", wire::TYPE_F32},
    {"double", wire::TYPE_F64},
    {"__half", wire::TYPE_F16},
    {"__nv_bfloat16", wire::TYPE_BF16},
    {"__nv_fp8_e4m3", wire::TYPE_F8E4M3},
    {"__nv_fp8_e5m2", wire::TYPE_F8E5M2},
    {"char", wire::TYPE_I8},
    {"signed char", wire::TYPE_I8},
    {"unsigned char", wire::TYPE_U8},
    {"short", wire::TYPE_I16},
    {"unsigned short", wire::TYPE_U16},
    {"int", wire::TYPE_I32},
    {"unsigned int", wire::TYPE_U32},
    {"long", wire::TYPE_I64},
    {"long long", wire::TYPE_I64},
    {"unsigned long", wire::TYPE_U64},
    {"unsigned long long", wire::TYPE_U64},
    {"bool", wire::TYPE_BOOL},
};

// All but the signature. `type` may be one that only the compiler could resolve, such as
// Traits<float>::pointer: then whatever has the right size will do.
thunk::Parameter Describe(std::string_view type, std::size_t size, bool given_scalar) {
  const bool pointer = type.ends_with('*');
  for (const std::string_view suffix : {"*", " volatile", " const"}) {
    if (type.ends_with(suffix)) type.remove_suffix(suffix.size());
  }
  const auto known = kTypes.find(type);
  const bool typed = known != kTypes.end();
  const bool address = pointer || (!typed && !given_scalar && size == sizeof(Address));
  thunk::Parameter parameter{};
  parameter.kind = address ? Kind::kPointer : Kind::kValue;
  parameter.type = typed ? known->second : -1;
  parameter.size = size;
  return parameter;
}

// In the same words as for a host function, or for this kernel on the cpu device.
void CheckTypes(const wire::Call& call, const std::vector<std::string>& types,
                const std::vector<std::size_t>& sizes, const Bindings& bindings) {
  const int count = static_cast<int>(types.size());
  std::vector<std::string> signatures(count);
  std::vector<thunk::Parameter> parameters(count);
  for (int i = 0; i < count; ++i) {
    signatures[i] = fmt::format("[T = {}]", types[i]);
    parameters[i] =
        Describe(types[i], sizes[i], i < call.arguments_size() && call.arguments(i).has_scalar());
    parameters[i].signature = signatures[i].c_str();
  }
  CheckArguments(call, {.count = count, .parameters = parameters.data()}, bindings);
}

void CheckSizes(const wire::Call& call, const std::vector<std::size_t>& sizes) {
  if (std::cmp_not_equal(call.arguments_size(), sizes.size())) {
    throw Failure(wire::Failure::KIND_MISMATCH,
                  fmt::format("{} takes {} parameter{}, but the suite passes {}. List its "
                              "arguments in `pass`.",
                              call.name(), sizes.size(), sizes.size() == 1 ? "" : "s",
                              call.arguments_size()));
  }
  for (int i = 0; i < call.arguments_size(); ++i) {
    const wire::Argument& argument = call.arguments(i);
    const std::size_t size =
        argument.has_scalar() ? SizeOf(argument.scalar().type()) : sizeof(Address);
    if (size == sizes[i]) continue;
    throw Failure(wire::Failure::KIND_MISMATCH,
                  fmt::format("Parameter {} of {} has {} bytes, but the suite passes {}, which has "
                              "{}. Give it the parameter's type in `pass`, such as i64(...).",
                              i + 1, call.name(), sizes[i], argument.text(), size));
  }
}

}  // namespace

std::vector<std::size_t> ParameterSizes(CUfunction kernel) {
  std::vector<std::size_t> sizes;
  // The driver has no call that counts them, and refuses the index after the last.
  for (;;) {
    std::size_t offset = 0;
    std::size_t size = 0;
    const CUresult result = Cuda().cuFuncGetParamInfo(kernel, sizes.size(), &offset, &size);
    if (result == CUDA_ERROR_INVALID_VALUE) return sizes;
    Check(result, "read a kernel's parameters");
    sizes.push_back(size);
  }
}

void CheckKernelArguments(const wire::Call& call, const std::string& symbol,
                          const std::vector<std::size_t>& sizes, const Bindings& bindings) {
  const auto types = Demangle(symbol).parameters;
  if (types && types->size() == sizes.size()) CheckTypes(call, *types, sizes, bindings);
  CheckSizes(call, sizes);
}

}  // namespace gpubench::worker::cuda
