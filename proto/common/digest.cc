#include "proto/common/digest.h"

#include <fmt/ranges.h>
#include <openssl/sha.h>

#include <array>

namespace gpubench {

std::string Digest(std::string_view content) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  SHA256(reinterpret_cast<const unsigned char*>(content.data()), content.size(), hash.data());
  return fmt::format("{:02x}", fmt::join(hash, ""));
}

bool IsDigest(std::string_view text) {
  return text.size() == std::size_t{2} * SHA256_DIGEST_LENGTH &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace gpubench
