#include "server/common/arguments.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "proto/common/words.h"
#include "server/common/types.h"

namespace gpubench {
namespace {

using wire::Layout;

constexpr std::uint32_t kAddressBytes = 8;

std::uint32_t RoundUp(std::uint32_t number, std::uint32_t step) {
  return (number + step - 1) / step * step;
}

std::uint32_t LeafBytes(const wire::Argument& leaf) {
  if (leaf.has_tensor_map()) return kTensorMapBytes;
  return leaf.has_scalar() ? SizeOf(leaf.scalar().type()) : kAddressBytes;
}

std::uint32_t AlignmentOf(const wire::Argument& argument) {
  if (!argument.has_compound()) return LeafBytes(argument);
  std::uint32_t most = 1;
  for (const wire::Argument& member : argument.compound().members())
    most = std::max(most, AlignmentOf(member));
  return most;
}

Layout LayoutInC(const wire::Argument& argument) {
  Layout layout;
  layout.set_kind(Layout::KIND_OPAQUE);
  std::uint32_t end = argument.has_compound() ? 0 : LeafBytes(argument);
  for (const wire::Argument& member : argument.compound().members()) {
    Layout& placed = *layout.add_members() = LayoutInC(member);
    placed.set_offset(RoundUp(end, AlignmentOf(member)));
    end = placed.offset() + placed.size();
  }
  layout.set_size(RoundUp(end, AlignmentOf(argument)));
  return layout;
}

bool SameRepresentation(wire::Type a, wire::Type b) {
  return a == b || (!IsFloat(a) && !IsFloat(b) && SizeOf(a) == SizeOf(b));
}

bool IsRawWord(wire::Type type) {
  return type == wire::TYPE_U16 || type == wire::TYPE_U32 || type == wire::TYPE_U64;
}

// Code may see any buffer as bytes or as unsigned words, and a workspace of bytes as anything.
bool MayPointAt(wire::Type pointee, const wire::Buffer& buffer) {
  return SameRepresentation(pointee, buffer.type()) || pointee == wire::TYPE_U8 ||
         pointee == wire::TYPE_I8 ||
         (IsRawWord(pointee) && SizeOf(pointee) == SizeOf(buffer.type())) ||
         (buffer.role() == wire::Buffer::ROLE_SCRATCH && SizeOf(buffer.type()) == 1);
}

bool LeafFits(const wire::Argument& leaf, const Layout& layout, const BufferSpecs& buffers) {
  if (layout.size() != LeafBytes(leaf)) return false;
  if (layout.kind() == Layout::KIND_STREAM) return leaf.has_stream() || leaf.has_null();
  if (layout.kind() == Layout::KIND_POINTER) {
    if (!leaf.has_buffer()) return leaf.has_null() || (leaf.has_stream() && !layout.has_type());
    return !layout.has_type() ||
           MayPointAt(layout.type(), buffers.at(static_cast<int>(leaf.buffer())));
  }
  if (layout.has_type())
    return leaf.has_scalar() && SameRepresentation(layout.type(), leaf.scalar().type());
  // An unsigned word may hold the bits of several fields.
  return !layout.has_more_fields() || leaf.has_tensor_map() ||
         (leaf.has_scalar() && IsRawWord(leaf.scalar().type()));
}

std::string KindOfArgument(const wire::Argument& argument, const BufferSpecs& buffers) {
  if (argument.has_buffer())
    return "a buffer of " + Word(buffers.at(static_cast<int>(argument.buffer())).type());
  if (argument.has_scalar()) return "a scalar " + Word(argument.scalar().type());
  if (argument.has_compound()) return argument.compound().is_list() ? "a list" : "a struct";
  if (argument.has_tensor_map()) return "a tensor map";
  return argument.has_stream() ? "the stream" : "a null pointer";
}

std::string Remedy(const wire::Argument& argument, const Layout& layout,
                   const BufferSpecs& buffers) {
  const std::string type = Word(layout.type());
  if (layout.kind() == Layout::KIND_STREAM) return "Pass `stream` there.";
  if (layout.kind() == Layout::KIND_POINTER) {
    if (!argument.has_buffer()) return "Pass a buffer or `null` there.";
    const wire::Buffer& buffer = buffers.at(static_cast<int>(argument.buffer()));
    const bool converts = IsFloat(buffer.type()) == IsFloat(layout.type()) &&
                          buffer.role() != wire::Buffer::ROLE_SCRATCH;
    return fmt::format(R"(Give {} the type "{}", or pass {}.)", buffer.name(), type,
                       converts ? fmt::format("a converted copy as {}({})", type, buffer.name())
                                : "another buffer");
  }
  if (!layout.has_type()) return "Give a struct's fields by name, as in { x = \"f32(1)\" }.";
  return argument.has_scalar() ? fmt::format("Pass it as {}(...).", type)
                               : fmt::format("Pass a scalar there, such as {}(1).", type);
}

std::string NameOfLayout(const Layout& layout) {
  if (!layout.name().empty()) return layout.name();
  const std::string type = layout.has_type() ? Word(layout.type()) : "";
  if (layout.kind() != Layout::KIND_VALUE)
    return type.empty() ? "a pointer" : "a pointer to " + type;
  return type.empty() ? fmt::format("a type of {} bytes", layout.size()) : type;
}

// `subject` names what `layout` describes, as in "Parameter 2 of k".
std::string Misfit(const std::string& subject, const wire::Argument& argument, const Layout& layout,
                   const BufferSpecs& buffers);

std::string MisfitOfMembers(const std::string& subject, const wire::Argument::Compound& compound,
                            const Layout& layout, const BufferSpecs& buffers) {
  std::uint32_t filled = 0;
  for (int i = 0; i < compound.members_size(); ++i) {
    const wire::Argument& member = compound.members(i);
    const std::string name =
        compound.is_list() ? fmt::format("element {}", i) : "field " + member.field();
    if (i >= layout.members_size() || layout.members(i).kind() == Layout::KIND_MISSING) {
      return fmt::format("{} is {}, which has no {}. {}", subject, NameOfLayout(layout), name,
                         compound.is_list() ? "A list fills an array, and a table a struct."
                                            : "Give its public fields by their names. Private "
                                              "fields and bit fields need a launcher.");
    }
    const std::string misfit =
        Misfit(fmt::format("{}, {},", subject, name), member, layout.members(i), buffers);
    if (!misfit.empty()) return misfit;
    filled += layout.members(i).size();
  }
  if (compound.is_list() || !layout.has_more_fields() || filled >= layout.size()) return "";
  return fmt::format("{} is {}, which has more fields than the {} that the suite gives. Give all.",
                     subject, NameOfLayout(layout), compound.members_size());
}

std::string Misfit(const std::string& subject, const wire::Argument& argument, const Layout& layout,
                   const BufferSpecs& buffers) {
  if (layout.kind() == Layout::KIND_OPAQUE) {
    const std::uint32_t size = LayoutInC(argument).size();
    if (size == layout.size()) return "";
    return fmt::format(
        "{} has {} bytes, but the suite passes {}, which has {}. Give it the parameter's type in "
        "`pass`, such as i64(...).",
        subject, layout.size(), argument.text(), size);
  }
  if (argument.has_compound() && layout.kind() == Layout::KIND_VALUE && !layout.has_type())
    return MisfitOfMembers(subject, argument.compound(), layout, buffers);
  if (!argument.has_compound() && LeafFits(argument, layout, buffers)) return "";
  return fmt::format("{} is {}, but the suite passes {}, which is {}. {}", subject,
                     NameOfLayout(layout), argument.text(), KindOfArgument(argument, buffers),
                     Remedy(argument, layout, buffers));
}

std::string MisfitOfCall(const wire::Call& call, const Layout& entry, const BufferSpecs& buffers) {
  const int count = entry.members_size();
  if (call.arguments_size() != count) {
    std::vector<std::string> types;
    std::vector<std::string> texts;
    for (const Layout& parameter : entry.members()) {
      types.push_back(parameter.kind() == Layout::KIND_OPAQUE
                          ? fmt::format("{} bytes", parameter.size())
                          : NameOfLayout(parameter));
    }
    for (const wire::Argument& argument : call.arguments()) texts.push_back(argument.text());
    return fmt::format(
        "{} takes {} parameter{} ({}), but the suite passes {} ({}). List its arguments in `pass`.",
        call.name(), count, count == 1 ? "" : "s", fmt::join(types, ", "), texts.size(),
        fmt::join(texts, ", "));
  }
  std::string misfit;
  for (int i = 0; i < count && misfit.empty(); ++i) {
    misfit = Misfit(fmt::format("Parameter {} of {}", i + 1, call.name()), call.arguments(i),
                    entry.members(i), buffers);
  }
  return misfit;
}

std::string MisfitOfSymbol(const wire::Argument& value, const Layout& variable,
                           const BufferSpecs& buffers) {
  if (value.has_compound() || value.has_tensor_map())
    return Misfit("The variable " + variable.name(), value, variable, buffers);
  const std::uint64_t bytes = value.has_buffer()
                                  ? BytesOf(buffers.at(static_cast<int>(value.buffer())))
                                  : SizeOf(value.scalar().type());
  if (bytes <= variable.size()) return "";
  return fmt::format(
      "{} has {} bytes, but the suite fills it with {}. Make the arg's type and shape fit the "
      "variable.",
      variable.name(), variable.size(), bytes);
}

}  // namespace

wire::Layout PlacesOf(const wire::Argument& argument, const wire::Layout& layout) {
  return layout.kind() == Layout::KIND_OPAQUE ? LayoutInC(argument) : layout;
}

wire::Call SetupCallOf(const wire::Program& program, const wire::Artifact& artifact) {
  wire::Call call = program.setup();
  if (artifact.entry_layouts().at(static_cast<int>(call.entry())).members().empty())
    call.clear_arguments();
  return call;
}

std::string FindMisfit(const wire::Program& program, const wire::Artifact& artifact,
                       BufferSpecs buffers) {
  std::string misfit;
  for (int i = 0; i < program.symbols_size() && misfit.empty(); ++i)
    misfit = MisfitOfSymbol(program.symbols(i), artifact.symbol_layouts().at(i), buffers);
  for (const auto& [index, type] : program.conversions())
    buffers.at(static_cast<int>(index)).set_type(type);
  std::vector<wire::Call> calls(program.calls().begin(), program.calls().end());
  if (program.has_setup()) calls.push_back(SetupCallOf(program, artifact));
  for (const wire::Call& call : calls) {
    if (misfit.empty())
      misfit =
          MisfitOfCall(call, artifact.entry_layouts().at(static_cast<int>(call.entry())), buffers);
  }
  return misfit;
}

}  // namespace gpubench
