// Keeping each response under gRPC's default limit.
#pragma once

#include <cstddef>
#include <string>

namespace gpubench::records {

// A page ends with the item that takes it past this. The largest item, a case with all its samples
// and its log, has under 2 MiB.
constexpr std::size_t kPageBytes = std::size_t{1} << 20;

// Sends `piece` with `cases`, which may be many, in responses that give all back when they are
// merged.
template <typename Response, typename Cases, typename Send>
void SendInPieces(Response piece, const Cases& cases, const Send& send) {
  std::size_t bytes = 0;
  for (decltype(cases.size()) i = 0; i < cases.size(); ++i) {
    if (bytes > kPageBytes) {
      send(piece);
      piece.Clear();
      bytes = 0;
    }
    bytes += (*piece.add_cases() = cases[i]).ByteSizeLong();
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
