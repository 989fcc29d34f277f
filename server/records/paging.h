// Keeping each response under gRPC's default limit.
#pragma once

#include <cstddef>
#include <string>

namespace gpubench::records {

// A page ends with the item that takes it past this. The largest item, a case with all its samples
// and its log, has under 2 MiB.
constexpr std::size_t kPageBytes = std::size_t{1} << 20;

// Sends `whole`, whose `cases` may be many, in pieces that give it back when they are merged.
template <typename Response, typename Send>
void SendInPieces(Response whole, const Send& send) {
  Response all;
  all.mutable_cases()->Swap(whole.mutable_cases());
  Response piece = std::move(whole);
  std::size_t bytes = 0;
  for (auto& item : *all.mutable_cases()) {
    if (bytes > kPageBytes) {
      send(piece);
      piece.Clear();
      bytes = 0;
    }
    bytes += item.ByteSizeLong();
    *piece.add_cases() = std::move(item);
  }
  send(piece);
}

// Sends a file as the `data` of as many responses as it takes.
template <typename Response, typename Send>
void SendBytes(const std::string& bytes, const Send& send) {
  Response piece;
  for (std::size_t at = 0; at < bytes.size(); at += kPageBytes) {
    piece.set_data(bytes.substr(at, kPageBytes));
    send(piece);
  }
}

}  // namespace gpubench::records
