#include "server/common/frame.h"

#include <google/protobuf/io/coded_stream.h>

#include <cstdint>
#include <limits>

#include "proto/common/error.h"

namespace gpubench {

constexpr std::size_t kPrefixBytes = 4;

std::string Frame(const google::protobuf::MessageLite& message) {
  std::string frame(kPrefixBytes, '\0');
  if (!message.AppendToString(&frame)) throw Error(Code::kInternal, "A message exceeds 2 GiB.");
  (void)google::protobuf::io::CodedOutputStream::WriteLittleEndian32ToArray(
      frame.size() - kPrefixBytes, reinterpret_cast<std::uint8_t*>(frame.data()));
  return frame;
}

bool Unframe(std::string& received, google::protobuf::MessageLite& message) {
  if (received.size() < kPrefixBytes) return false;
  std::uint32_t size = 0;
  (void)google::protobuf::io::CodedInputStream::ReadLittleEndian32FromArray(
      reinterpret_cast<const std::uint8_t*>(received.data()), &size);
  const bool possible = size <= std::numeric_limits<int>::max();
  if (possible && received.size() - kPrefixBytes < size) return false;
  if (!possible ||
      !message.ParseFromArray(received.data() + kPrefixBytes, static_cast<int>(size))) {
    throw Error(Code::kInternal, "A message between daemon and worker is garbled.");
  }
  received.erase(0, kPrefixBytes + size);
  return true;
}

}  // namespace gpubench
