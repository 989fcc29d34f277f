// The references, against which the other variants are checked, on encodings that are known.
#include <gmock/gmock.h>

#include "kernels/bit_pack/host.cc"  // NOLINT(bugprone-suspicious-include)

namespace {

template <typename T>
void ExpectEncoding(const std::vector<T>& values, T minimum, int width, std::int64_t size,
                    const std::vector<std::uint32_t>& words) {
  std::vector<std::uint32_t> packed(words.size(), 0xffffffff);
  std::tuple<T, std::uint8_t, std::int64_t> header;
  std::apply(
      [&](auto&... field) { pack_bitwise(values.data(), packed.data(), &field..., values.size()); },
      header);
  EXPECT_THAT(header, testing::FieldsAre(minimum, width, size));
  EXPECT_EQ(packed, words);

  std::vector<T> unpacked(values.size());
  unpack_bitwise(words.data(), unpacked.data(), minimum, width, values.size());
  EXPECT_EQ(unpacked, values);
}

TEST(BitPack, RemaindersLieLeastSignificantBitFirst) {
  // In octal, the digits of the word are the remainders from last to first.
  ExpectEncoding<std::uint32_t>({100, 101, 102, 103, 104, 105, 106, 107}, 100, 3, 8, {076543210});
  ExpectEncoding<std::uint64_t>({7 + 0xabcdef012, 7, 7 + 0x123456789}, 7, 36, 23,
                                {0xbcdef012, 0x0000000a, 0x45678900, 0x123});
}

TEST(BitPack, WidthsRunFromOneBitToTheWholeType) {
  ExpectEncoding<std::uint32_t>({9, 9, 9}, 9, 1, 6, {0});
  ExpectEncoding<std::uint64_t>({~0UL, 0}, 0, 64, 25, {0xffffffff, 0xffffffff, 0, 0});
}

}  // namespace
