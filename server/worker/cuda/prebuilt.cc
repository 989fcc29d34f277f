#include "server/worker/cuda/prebuilt.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "proto/common/error.h"
#include "server/worker/base/entries.h"

namespace gpubench::worker::cuda {
namespace {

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

// `written` may be a type that only the compiler could resolve, such as Traits<float>::pointer.
// Whatever has the right size will then do.
wire::Layout LayoutOf(const std::string& written, std::uint32_t size) {
  std::string_view type = written;
  for (const std::string_view suffix : {"*", " volatile", " const"}) {
    if (type.ends_with(suffix)) type.remove_suffix(suffix.size());
  }
  wire::Layout layout;
  layout.set_name(written);
  layout.set_size(size);
  if (const auto known = kTypes.find(type); known != kTypes.end()) layout.set_type(known->second);
  layout.set_kind(written.ends_with('*') ? wire::Layout::KIND_POINTER
                  : layout.has_type()    ? wire::Layout::KIND_VALUE
                                         : wire::Layout::KIND_OPAQUE);
  return layout;
}

std::string Squeezed(std::string text) {
  std::erase(text, ' ');
  return text;
}

// The one symbol that `named` spells, mangled or not. The count of its arguments chooses among
// overloads.
std::string Lookup(const Named& named, const std::vector<std::string_view>& symbols,
                   const wire::BuildSpec& spec) {
  std::vector<std::string_view> matches;
  std::vector<std::string_view> fitting;
  for (const std::string_view symbol : symbols) {
    if (symbol == named.name) return named.name;
    const Declaration declaration = Demangle(symbol);
    if (Squeezed(declaration.name) != Squeezed(named.name)) continue;
    matches.push_back(symbol);
    if (declaration.parameters && std::ssize(*declaration.parameters) == named.usage.members_size())
      fitting.push_back(symbol);
  }
  if (matches.size() == 1) return std::string(matches[0]);
  if (fitting.size() == 1) return std::string(fitting[0]);
  throw Invalid("{} has {} {}. Name one of these: {}.", spec.source(),
                matches.empty() ? "no" : "more than one", named.name,
                fmt::join(matches.empty() ? symbols : matches, ", "));
}

}  // namespace

void FindInPrebuilt(const wire::BuildSpec& spec, const Cubin& cubin, wire::Artifact& artifact) {
  for (const Named& entry : EntriesOf(spec)) {
    const std::string& kernel = *artifact.add_entries() = Lookup(entry, cubin.kernels, spec);
    const std::vector<std::uint32_t> sizes = ParameterSizes(cubin, kernel);
    std::vector<std::string> types =
        Demangle(kernel).parameters.value_or(std::vector<std::string>());
    if (types.size() != sizes.size()) types.assign(sizes.size(), "");
    wire::Layout& function = *artifact.add_entry_layouts();
    for (std::size_t i = 0; i < sizes.size(); ++i)
      *function.add_members() = LayoutOf(types[i], sizes[i]);
  }
  std::vector<std::string_view> variables;
  variables.reserve(cubin.variables.size());
  for (const Cubin::Variable& variable : cubin.variables) variables.push_back(variable.name);
  for (const Named& symbol : SymbolsOf(spec)) {
    const std::string& name = *artifact.add_symbols() = Lookup(symbol, variables, spec);
    wire::Layout& layout = *artifact.add_symbol_layouts();
    layout.set_kind(wire::Layout::KIND_OPAQUE);
    layout.set_name(symbol.name);
    layout.set_size(std::ranges::find(cubin.variables, name, &Cubin::Variable::name)->size);
  }
}

}  // namespace gpubench::worker::cuda
