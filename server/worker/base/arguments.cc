#include "server/worker/base/arguments.h"

#include <fmt/ranges.h>

#include "proto/common/words.h"
#include "server/common/types.h"

namespace gpubench::worker {
namespace {

using Kind = thunk::Parameter::Kind;

std::string_view TypeName(const thunk::Parameter& parameter) {
  std::string_view name = parameter.signature;
  name.remove_prefix(name.find("T = ") + 4);
  return name.substr(0, name.size() - 1);
}

bool SameRepresentation(wire::Type a, wire::Type b) {
  return a == b || (!IsFloat(a) && !IsFloat(b) && SizeOf(a) == SizeOf(b));
}

// Code may see any buffer as bytes or as unsigned words, and a workspace of bytes as anything.
bool MayPointAt(wire::Type pointee, const wire::Buffer& buffer) {
  const bool raw =
      pointee == wire::TYPE_U16 || pointee == wire::TYPE_U32 || pointee == wire::TYPE_U64;
  const bool bytes = pointee == wire::TYPE_U8 || pointee == wire::TYPE_I8;
  return SameRepresentation(pointee, buffer.type()) || bytes ||
         (raw && SizeOf(pointee) == SizeOf(buffer.type())) ||
         (buffer.role() == wire::Buffer::ROLE_SCRATCH && SizeOf(buffer.type()) == 1);
}

// What is passed and what to do about it; empty if the argument fits.
std::string Objection(const wire::Argument& argument, const thunk::Parameter& parameter,
                      const Bindings& bindings) {
  const bool typed = parameter.type >= 0;
  const auto type = static_cast<wire::Type>(typed ? parameter.type : 0);
  std::string given = argument.has_stream() ? "the stream" : "a null pointer";
  if (argument.has_buffer()) {
    const wire::Buffer& buffer = bindings.buffers.at(static_cast<int>(argument.buffer()));
    given = "a buffer of " + Word(buffer.type());
    if (parameter.kind == Kind::kPointer) {
      if (!typed || MayPointAt(type, buffer)) return "";
      return fmt::format("{}. Give {} the type \"{}\", or pass another buffer.", given,
                         buffer.name(), Word(type));
    }
  } else if (argument.has_scalar()) {
    const wire::Type actual = argument.scalar().type();
    given = "a scalar " + Word(actual);
    const bool fits = typed ? SameRepresentation(type, actual) : parameter.size == SizeOf(actual);
    if (parameter.kind == Kind::kValue && fits) return "";
    if (parameter.kind == Kind::kValue && typed) {
      return fmt::format("{}. Pass it as {}(...).", given, Word(type));
    }
  } else if (parameter.kind == Kind::kStream ||
             (parameter.kind == Kind::kPointer &&
              (argument.has_null() || TypeName(parameter) == "void*"))) {
    return "";
  }
  if (parameter.kind == Kind::kStream) return given + ". Pass `stream` there.";
  if (parameter.kind == Kind::kPointer) return given + ". Pass a buffer or `null` there.";
  if (typed) return fmt::format("{}. Pass a scalar there, such as {}(1).", given, Word(type));
  return given + ". A suite cannot pass that type: call it from a host function that builds one.";
}

}  // namespace

std::vector<std::byte> ScalarBytes(const wire::Argument::Scalar& scalar) {
  const elements::Bits bits = elements::Encode(scalar.value(), ElementType(scalar.type()));
  const auto bytes = std::as_bytes(std::span(&bits, 1)).first(SizeOf(scalar.type()));
  return {bytes.begin(), bytes.end()};
}

std::uint64_t ArgumentBits(const wire::Argument& argument, const Bindings& bindings,
                           const void* stream) {
  if (argument.has_buffer()) return bindings.addresses[argument.buffer()];
  if (argument.has_stream()) return reinterpret_cast<std::uintptr_t>(stream);
  if (!argument.has_scalar()) return 0;
  return elements::Encode(argument.scalar().value(), ElementType(argument.scalar().type()));
}

void CheckArguments(const wire::Call& call, const thunk::Function& function,
                    const Bindings& bindings) {
  const std::span parameters(function.parameters, function.count);
  if (call.arguments_size() != function.count) {
    std::vector<std::string_view> types;
    std::vector<std::string_view> texts;
    for (const thunk::Parameter& parameter : parameters) types.push_back(TypeName(parameter));
    for (const wire::Argument& argument : call.arguments()) texts.emplace_back(argument.text());
    throw Failure(
        wire::Failure::KIND_MISMATCH,
        fmt::format("{} takes {} ({}), but the suite passes {} ({}). List its arguments "
                    "in `pass`.",
                    call.name(),
                    types.size() == 1 ? "1 parameter" : fmt::format("{} parameters", types.size()),
                    fmt::join(types, ", "), texts.size(), fmt::join(texts, ", ")));
  }
  for (int i = 0; i < function.count; ++i) {
    const std::string objection = Objection(call.arguments(i), parameters[i], bindings);
    if (objection.empty()) continue;
    throw Failure(
        wire::Failure::KIND_MISMATCH,
        fmt::format("Parameter {} of {} is {}, but the suite passes {}, which is {}", i + 1,
                    call.name(), TypeName(parameters[i]), call.arguments(i).text(), objection));
  }
}

}  // namespace gpubench::worker
