// The kernels' index arithmetic against the layouts of the PTX manual.
#include <gmock/gmock.h>

#include <set>
#include <vector>

// NOLINTBEGIN(bugprone-reserved-identifier): CUDA's keywords.
#define __host__
#define __device__
// NOLINTEND(bugprone-reserved-identifier)
#include "tensor_cores/layout.cuh"
#include "tensor_cores/schedule.cuh"

namespace gpubench {
namespace {

using testing::Each;

// Swizzle<3, 4, 3>: three bits from bit 4, flipped by those three places higher.
unsigned Swizzle(unsigned address) { return address ^ (address & 0b111'000'0000) >> 3; }

// Where the copies put an element.
template <typename Of>
unsigned Place(unsigned line, unsigned k) {
  constexpr unsigned kSize = sizeof(typename Of::Element);
  return Of::kTransposed ? Of::offset(k, line * kSize) : Of::offset(line, k * kSize);
}

TEST(Tile, IsARowOfTmaBoxesInThe128ByteSwizzle) {
  using Wide = Tile<48, 256>;
  for (unsigned row = 0; row < 48; ++row) {
    for (unsigned byte = 0; byte < 256; ++byte) {
      ASSERT_EQ(Wide::offset(row, byte), Swizzle(byte / 128 * 48 * 128 + row * 128 + byte % 128));
    }
  }
}

template <typename Of>
class EachOperand : public testing::Test {};
// Both orders, both sizes of element, and tiles of several panels.
using Operands =
    testing::Types<Operand<short, 256>, Operand<float, 128>, Operand<short, 128, Major::kK, 128>,
                   Operand<short, 128, Major::kMN>, Operand<short, 128, Major::kMN, 128>>;
TYPED_TEST_SUITE(EachOperand, Operands);

TYPED_TEST(EachOperand, DescriptorNamesTheCanonicalLayout) {
  constexpr unsigned kSize = sizeof(typename TypeParam::Element);
  constexpr unsigned kT = 16 / kSize;
  // In a cluster, an address has the block's rank in its high bits.
  constexpr unsigned kBase = 0x29c00;
  constexpr unsigned kRank = 1 << 24;
  for (const unsigned first : {0, 64}) {
    for (unsigned step = 0; step < TypeParam::kSteps; ++step) {
      const auto descriptor = TypeParam::descriptor(kRank + kBase, first, step);
      ASSERT_EQ(descriptor & ~0x3fff'3fff'3fffULL, 1ULL << 62)
          << "128-byte swizzle, no base offset";
      const unsigned start = (descriptor & 0x3fff) * 16;
      const unsigned lbo = (descriptor >> 16 & 0x3fff) * kT;
      const unsigned sbo = (descriptor >> 32 & 0x3fff) * kT;
      for (unsigned i = 0; first + i < TypeParam::kLines; ++i) {
        for (unsigned k = 0; k < 2 * kT; ++k) {
          // ((T,8,m),(8,k)):((1,T,LBO),(8T,SBO)) and ((8,m),(T,2)):((8T,SBO),(1,T)).
          const unsigned mn_major =
              i % kT + i / kT % 8 * kT + i / (8 * kT) * lbo + k % 8 * 8 * kT + k / 8 * sbo;
          const unsigned k_major = i % 8 * 8 * kT + i / 8 * sbo + k % kT + k / kT * kT;
          ASSERT_EQ(Swizzle(start + kSize * (TypeParam::kTransposed ? mn_major : k_major)),
                    kBase + Place<TypeParam>(first + i, 2 * kT * step + k));
        }
      }
    }
  }
}

// The offset of the low half of the register that ldmatrix gives a lane.
template <typename Of>
unsigned Loaded(Side side, unsigned lane, unsigned reg, unsigned first, unsigned step) {
  const unsigned row = Of::kTransposed ? lane % 4 * 2 : lane / 4;
  const unsigned col = Of::kTransposed ? lane / 4 : lane % 4 * 2;
  return Of::fragment_offset(side, 8 * reg + row, first, step) + 2 * col;
}

TYPED_TEST(EachOperand, LdmatrixGivesTheFragmentsThatMmaTakes) {
  constexpr unsigned kEach = 4 / sizeof(typename TypeParam::Element);
  for (unsigned first = 0; first < TypeParam::kLines; first += 16) {
    for (unsigned step = 0; step < TypeParam::kSteps; ++step) {
      for (unsigned at = 0; at < 4 * 32; ++at) {
        const unsigned lane = at % 32;
        const unsigned reg = at / 32;
        const unsigned line = first + lane / 4;
        const unsigned k = (8 * step + lane % 4) * kEach;
        // a's registers go down the rows first. b's are two fragments of 8 columns.
        ASSERT_EQ(Loaded<TypeParam>(Side::kA, lane, reg, first, step),
                  Place<TypeParam>(line + reg % 2 * 8, k + reg / 2 * 4 * kEach));
        ASSERT_EQ(Loaded<TypeParam>(Side::kB, lane, reg, first, step),
                  Place<TypeParam>(line + reg / 2 * 8, k + reg % 2 * 4 * kEach));
      }
    }
  }
}

TYPED_TEST(EachOperand, LdmatrixHasNoBankConflicts) {
  for (unsigned matrix = 0; matrix < 4; ++matrix) {
    std::set<unsigned> banks;
    for (unsigned row = 0; row < 8; ++row) {
      banks.insert(TypeParam::fragment_offset(Side::kA, 8 * matrix + row, 48, 3) / 4 % 32);
    }
    EXPECT_EQ(banks.size(), 8);
  }
}

// How often each row of each column of 128 x 256 tiles is computed.
template <typename Tiles>
std::vector<int> Coverage(Tiles tiles, int m, int n, const std::vector<int>& ends) {
  std::vector<int> counts(static_cast<std::size_t>(m) * cdiv(n, 256));
  Work work;
  for (int index = 0; tiles.find(index, work); ++index) {
    EXPECT_EQ(work.end_row, ends.at(work.group));
    EXPECT_GE(work.row, work.group == 0 ? 0 : ends[work.group - 1]);
    for (int row = work.row; row < std::min(work.row + 128, work.end_row); ++row) {
      ++counts.at(work.col / 256 * m + row);
    }
  }
  return counts;
}

TEST(Schedule, CoversEveryRowOnceAcrossBandsAndGroups) {
  for (const int m : {1, 2048, 2049, 7040}) {
    EXPECT_THAT(Coverage(DenseTiles<128, 256>{m, 769}, m, 769, {m}), Each(1));
  }
  const std::vector<int> ends = {0, 1, 129, 129, 2500, 2628, 2628};
  EXPECT_THAT(Coverage(GroupedTiles<128, 256>{ends.data(), 7, 769}, 2628, 769, ends), Each(1));
}

TEST(Schedule, SharesOutKEvenly) {
  for (const int steps : {3, 2746, 1 << 25}) {
    int next = 0;
    for (int part = 0; part < 128; ++part) {
      const Steps share = share_of(steps, part, 128);
      EXPECT_EQ(share.first, next);
      EXPECT_THAT(share.end - share.first, testing::AnyOf(steps / 128, cdiv(steps, 128)));
      next = share.end;
    }
    EXPECT_EQ(next, steps);
  }
}

}  // namespace
}  // namespace gpubench
