#include "server/worker/kept.h"

#include <deque>

#include "proto/common/error.h"
#include "server/common/types.h"

namespace gpubench::worker {

Buffer& Kept::At(std::uint32_t index) {
  if (index >= buffers_.size()) throw Invalid("The load has no buffer {}.", index);
  return buffers_[index];
}

Buffer Kept::NewLeaf(const wire::Buffer& spec) { return {device_, spec, {}, Buffer::Kind::kBare}; }

void Kept::Check(const python::Function& function, const wire::CheckRequest& request,
                 wire::CheckReply& reply) {
  if (request.keep_leaves()) leaves_.clear();
  for (const wire::View& view : function.leaves()) {
    const std::string& name = view.spec().name();
    const auto kept = leaves_.find(name);
    const bool has_twin = kept != leaves_.end() && AreAlike(kept->second.spec(), view.spec());
    std::optional<Buffer> own;
    Buffer& leaf = has_twin ? kept->second : own.emplace(NewLeaf(view.spec()));
    python::Store(view, leaf.address(), device_);

    wire::BufferReport& report = *reply.add_buffers();
    *report.mutable_leaf() = view.spec();
    *report.mutable_reduction() = leaf.Reduce();
    for (const wire::Comparison& comparison : request.compare()) {
      if (!has_twin || comparison.leaf() != name) continue;
      if (const auto wrong = leaf.Compare(comparison)) *report.mutable_wrong() = *wrong;
    }
    if (!request.keep_leaves() || !own) continue;
    leaf.Keep();
    leaves_.insert_or_assign(name, *std::move(own));
  }
  if (!request.has_judge()) return;
  if (const auto complaint = Judge(function, request.judge())) reply.set_complaint(*complaint);
}

std::optional<std::string> Kept::Judge(const python::Function& function,
                                       const wire::CheckRequest::Judgement& judgement) {
  wire::HostRequest::Judge judge;
  judge.set_has_reference(judgement.has_reference());
  std::deque<std::vector<std::byte>> copies;
  const auto add = [&](Buffer& buffer) {
    std::vector<std::byte>& copy = copies.emplace_back(BytesOf(buffer.spec()) + 1);
    device_.Download(std::span(copy).first(copy.size() - 1), buffer.KeptAddress());
    wire::View& view = *judge.add_expected();
    *view.mutable_spec() = buffer.spec();
    view.mutable_spec()->clear_init();
    view.set_address(reinterpret_cast<Address>(copy.data()));
    view.set_on_host(true);
  };
  if (judgement.has_reference()) {
    for (const std::uint32_t index : judgement.buffers()) add(At(index));
    for (auto& [name, leaf] : leaves_) add(leaf);
  }
  return function.Judge(judge);
}

wire::CarryReply Kept::Carry(const wire::CarryRequest& request) {
  if (request.first()) leaves_.clear();
  wire::CarryReply reply;
  if (request.copy_case() == wire::CarryRequest::COPY_NOT_SET) return reply;
  if (request.has_leaf() && request.has_write() && request.offset() == 0)
    leaves_.insert_or_assign(request.leaf().name(), NewLeaf(request.leaf()));
  Buffer& buffer = request.has_leaf() ? leaves_.at(request.leaf().name()) : At(request.buffer());
  if (request.offset() + request.read() + request.write().size() > BytesOf(buffer.spec()))
    throw Invalid("The kept copy of {} is shorter than that.", buffer.spec().name());
  const Address at = buffer.KeptAddress() + request.offset();
  device_.Upload(at, std::as_bytes(std::span(request.write())));
  reply.mutable_content()->resize(request.read());
  device_.Download(std::as_writable_bytes(std::span(*reply.mutable_content())), at);
  return reply;
}

}  // namespace gpubench::worker
