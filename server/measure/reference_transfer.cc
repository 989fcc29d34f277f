#include "server/measure/reference_transfer.h"

#include <algorithm>
#include <fstream>

#include "proto/common/error.h"
#include "server/common/types.h"

namespace gpubench::measure {
namespace {

constexpr std::uint64_t kPieceBytes = std::uint64_t{4} << 20;
constexpr const char* kFile = "outputs";

}  // namespace

void ReferenceTransfer::Accept(WorkerSession& holder, const wire::CheckRequest& request,
                               const wire::CheckReply& reply) {
  holder_ = &holder;
  holder.set_reference_version(++reference_version_);
  folder_.reset();
  copies_.clear();
  for (const std::uint32_t index : request.keep()) copies_.emplace_back().set_buffer(index);
  for (const wire::BufferReport& report : reply.buffers()) {
    if (report.has_leaf()) *copies_.emplace_back().mutable_leaf() = report.leaf();
  }
}

template <typename Move>
void ReferenceTransfer::ForEachPiece(const Move& move) const {
  std::uint64_t total = 0;
  for (const wire::CarryRequest& copy : copies_) {
    const std::uint64_t bytes =
        BytesOf(copy.has_leaf() ? copy.leaf() : context_.group.buffers[copy.buffer()]);
    total += bytes;
    if (total > context_.lease.device().memory_bytes())
      throw Invalid("The reference of {} claims more outputs than there is memory.",
                    context_.group.name);
    for (std::uint64_t offset = 0; offset == 0 || offset < bytes; offset += kPieceBytes) {
      wire::Request request;
      (*request.mutable_carry() = copy).set_offset(offset);
      move(std::move(request), std::min(kPieceBytes, bytes - offset));
    }
  }
}

void ReferenceTransfer::Collect() {
  if (folder_) return;
  std::ofstream file(folder_.emplace(context_.settings.scratch).path() / kFile, std::ios::binary);
  ForEachPiece([&](wire::Request request, std::uint64_t bytes) {
    request.mutable_carry()->set_read(bytes);
    if (!(file << holder_->Ask(std::move(request)).reply.carry().content() << std::flush))
      throw SystemError("Cannot write a reference's outputs to " + folder_->path().string());
  });
}

void ReferenceTransfer::Supply(WorkerSession& session) {
  if (session.reference_version() == reference_version_) return;
  Collect();
  wire::Request first;
  first.mutable_carry()->set_first(true);
  session.Ask(std::move(first));
  std::ifstream file(folder_->path() / kFile, std::ios::binary);
  ForEachPiece([&](wire::Request request, std::uint64_t bytes) {
    std::string& content = *request.mutable_carry()->mutable_write();
    content.resize(bytes);
    if (!file.read(content.data(), static_cast<std::streamsize>(bytes)))
      throw SystemError("Cannot read a reference's outputs from " + folder_->path().string());
    session.Ask(std::move(request));
  });
  session.set_reference_version(reference_version_);
}

}  // namespace gpubench::measure
