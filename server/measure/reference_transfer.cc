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
  holder.set_kept_version(slot_, ++version_);
  is_collected_ = false;
  copies_.clear();
  for (const std::uint32_t index : request.keep()) copies_.push_back(context_.group.buffers[index]);
  for (const wire::BufferReport& report : reply.buffers()) {
    if (report.has_leaf() && request.keep_leaves()) copies_.push_back(report.leaf());
  }
}

int ReferenceTransfer::version() const {
  return is_collected_ || (holder_ != nullptr && holder_->kept_version(slot_) == version_)
             ? version_
             : 0;
}

template <typename Move>
void ReferenceTransfer::ForEachPiece(const Move& move) const {
  std::uint64_t total = 0;
  for (const wire::Buffer& copy : copies_) {
    const std::uint64_t bytes = BytesOf(copy);
    total += bytes;
    if (total > context_.lease.device().memory_bytes())
      throw Invalid("The reference of {} claims more outputs than there is memory.",
                    context_.group.name);
    for (std::uint64_t offset = 0; offset == 0 || offset < bytes; offset += kPieceBytes) {
      wire::Request request;
      request.mutable_carry()->set_slot(slot_);
      *request.mutable_carry()->mutable_copy() = copy;
      request.mutable_carry()->set_offset(offset);
      move(std::move(request), std::min(kPieceBytes, bytes - offset));
    }
  }
}

void ReferenceTransfer::CollectFrom(const WorkerSession& session) {
  if (is_collected_ || holder_ != &session || version() == 0) return;
  std::ofstream file(folder_.emplace(context_.settings.scratch).path() / kFile, std::ios::binary);
  ForEachPiece([&](wire::Request request, std::uint64_t bytes) {
    request.mutable_carry()->set_read(bytes);
    if (!(file << holder_->Ask(std::move(request)).reply.carry().content() << std::flush))
      throw SystemError("Cannot write a reference's outputs to " + folder_->path().string());
  });
  is_collected_ = true;
}

void ReferenceTransfer::Empty(WorkerSession& session) const {
  wire::Request request;
  request.mutable_carry()->set_slot(slot_);
  session.Ask(std::move(request));
}

void ReferenceTransfer::Drop(WorkerSession& session) {
  if (session.kept_version(slot_) != 0) Empty(session);
  session.set_kept_version(slot_, 0);
  holder_ = nullptr;
  is_collected_ = false;
}

void ReferenceTransfer::Supply(WorkerSession& session) {
  if (session.kept_version(slot_) == version_) return;
  // Another case has taken the holder's worker with it.
  if (version() == 0) throw StartAgain();
  CollectFrom(*holder_);
  Empty(session);
  std::ifstream file(folder_->path() / kFile, std::ios::binary);
  ForEachPiece([&](wire::Request request, std::uint64_t bytes) {
    std::string& content = *request.mutable_carry()->mutable_write();
    content.resize(bytes);
    if (!file.read(content.data(), static_cast<std::streamsize>(bytes)))
      throw SystemError("Cannot read a reference's outputs from " + folder_->path().string());
    session.Ask(std::move(request));
  });
  session.set_kept_version(slot_, version_);
}

}  // namespace gpubench::measure
