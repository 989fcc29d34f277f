#include "server/worker/kept.h"

#include "proto/common/error.h"
#include "server/common/types.h"

namespace gpubench::worker {

Address Kept::Add(std::uint32_t slot, const wire::Buffer& spec) {
  Copy copy{spec, AllocateFor(spec, BytesOf(spec), device_)};
  copy.spec.clear_init();
  return (slots_[slot][spec.name()] = std::move(copy)).memory->address();
}

void Kept::Keep(std::uint32_t slot, const Array& array) {
  const Array copy{device_, array.spec, Add(slot, array.spec)};
  device_.Copy(copy.address, array.address, BytesOf(array.spec));
  // The original may be freed next, and a download is the one operation that waits.
  if (array.spec.count() > 0) copy.At(0);
}

std::optional<Array> Kept::Find(std::uint32_t slot, const wire::Buffer& spec) {
  const auto found = slots_[slot].find(spec.name());
  if (found == slots_[slot].end()) return std::nullopt;
  const Copy& copy = found->second;
  if (!AreAlike(copy.spec, spec) || copy.spec.count() != spec.count()) return std::nullopt;
  return Array{device_, copy.spec, copy.memory->address()};
}

std::vector<Array> Kept::All(std::uint32_t slot) {
  std::vector<Array> all;
  for (const auto& [name, copy] : slots_[slot])
    all.push_back({device_, copy.spec, copy.memory->address()});
  return all;
}

wire::CarryReply Kept::Carry(const wire::CarryRequest& request) {
  wire::CarryReply reply;
  if (!request.has_copy()) {
    Empty(request.slot());
    return reply;
  }
  if (request.has_write() && request.offset() == 0) Add(request.slot(), request.copy());
  const std::optional<Array> copy = Find(request.slot(), request.copy());
  if (!copy || request.offset() + request.read() + request.write().size() > BytesOf(copy->spec))
    throw Invalid("No copy of {} of that size was kept.", request.copy().name());
  const Address at = copy->address + request.offset();
  device_.Upload(at, std::as_bytes(std::span(request.write())));
  reply.mutable_content()->resize(request.read());
  device_.Download(std::as_writable_bytes(std::span(*reply.mutable_content())), at);
  return reply;
}

}  // namespace gpubench::worker
