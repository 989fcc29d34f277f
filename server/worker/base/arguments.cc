#include "server/worker/base/arguments.h"

#include <algorithm>
#include <cstring>

#include "server/common/arguments.h"
#include "server/common/types.h"

namespace gpubench::worker {

std::vector<std::byte> ArgumentBytes(const wire::Argument& argument, const wire::Layout& layout,
                                     const Bindings& bindings, const void* stream) {
  if (argument.has_tensor_map()) {
    const wire::Argument::TensorMap& map = argument.tensor_map();
    return bindings.device.EncodeTensorMap(
        map, bindings.buffers.at(static_cast<int>(map.buffer())).type(),
        bindings.addresses[map.buffer()]);
  }
  if (argument.has_compound()) {
    const wire::Layout places = PlacesOf(argument, layout);
    std::vector<std::byte> bytes(places.size());
    for (int i = 0; i < argument.compound().members_size(); ++i) {
      const wire::Layout& place = places.members().at(i);
      std::ranges::copy(ArgumentBytes(argument.compound().members(i), place, bindings, stream),
                        bytes.begin() + place.offset());
    }
    return bytes;
  }
  const wire::Argument::Scalar& scalar = argument.scalar();
  std::uint64_t bits = argument.has_stream() ? reinterpret_cast<std::uintptr_t>(stream) : 0;
  if (argument.has_buffer()) bits = bindings.addresses[argument.buffer()];
  if (argument.has_scalar()) bits = elements::Encode(scalar.value(), ElementType(scalar.type()));
  const auto bytes = std::as_bytes(std::span(&bits, 1))
                         .first(argument.has_scalar() ? SizeOf(scalar.type()) : sizeof bits);
  return {bytes.begin(), bytes.end()};
}

PackedArguments::PackedArguments(const wire::Call& call, const wire::Artifact& artifact,
                                 const Bindings& bindings, const void* stream) {
  const wire::Layout& entry = artifact.entry_layouts().at(static_cast<int>(call.entry()));
  for (int i = 0; i < call.arguments_size(); ++i) {
    const std::vector<std::byte> bytes =
        ArgumentBytes(call.arguments(i), entry.members().at(i), bindings, stream);
    std::vector<Chunk>& value = values_.emplace_back(bytes.size() / sizeof(Chunk) + 1);
    addresses_.push_back(std::memcpy(value.data(), bytes.data(), bytes.size()));
  }
}

}  // namespace gpubench::worker
