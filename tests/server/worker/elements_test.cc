#include "server/worker/runtime/elements.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

namespace gpubench::elements {
namespace {

using testing::ElementsAre;

std::set<double> Values(Type type, double min, double max) {
  const Pattern pattern{
      .type = type, .kind = Pattern::Kind::kRange, .key = 1, .min = min, .max = max};
  std::set<double> values;
  for (Bits i = 0; i < 2000; ++i) values.insert(Decode(Generate(pattern, i), type));
  return values;
}

bool Passes(Bits actual, Bits expected, const Tolerance& tolerance) {
  Differences found;
  Compare(found, actual, expected, 0, tolerance);
  return found.count == 0;
}

TEST(Elements, NormalValuesHaveTheMomentsOfANormalDistribution) {
  constexpr int kCount = 200000;
  const Pattern pattern{.type = Type::kF64, .kind = Pattern::Kind::kNormal, .key = 7};
  for (const auto& [power, moment] : {std::pair{1, 0.0}, {2, 1.0}, {4, 3.0}}) {
    double sum = 0;
    for (Bits i = 0; i < kCount; ++i)
      sum += std::pow(Decode(Generate(pattern, i), Type::kF64), power);
    EXPECT_NEAR(sum / kCount, moment, 0.01 * power * power);
  }
}

TEST(Elements, RangesIncludeTheUpperEndOnlyForIntegers) {
  EXPECT_THAT(Values(Type::kI8, -2, 1), ElementsAre(-2, -1, 0, 1));
  EXPECT_THAT(Values(Type::kBool, 0, 1), ElementsAre(0, 1));
  EXPECT_THAT(Values(Type::kF8e5m2, 1.1, 2), ElementsAre(1.25, 1.5, 1.75));
  EXPECT_THAT(Values(Type::kF8e5m2, -2.1, -1.25), ElementsAre(-2, -1.75, -1.5));
  EXPECT_LT(*Values(Type::kF8e4m3, -0.01, 0).rbegin(), 0);
}

TEST(Elements, EachRowOfProbabilitiesSumsToOneAndIsItsOwn) {
  for (const Bits length : {1, 2, 257}) {
    Pattern pattern{.type = Type::kF64, .key = 3, .row_length = length};
    const auto value = [&](Pattern::Kind kind, Bits index) {
      pattern.kind = kind;
      return Decode(Generate(pattern, index), Type::kF64);
    };
    std::set<double> firsts;
    for (Bits start = 0; start < 20 * length; start += length) {
      double sum = 0;
      for (Bits i = start; i < start + length; ++i) {
        const double probability = value(Pattern::Kind::kProbabilities, i);
        EXPECT_NEAR(value(Pattern::Kind::kLogProbabilities, i), std::log(probability), 1e-9);
        sum += probability;
      }
      EXPECT_NEAR(sum, 1, 1e-12);
      firsts.insert(value(Pattern::Kind::kProbabilities, start));
    }
    EXPECT_EQ(firsts.size(), length == 1 ? 1 : 20);
  }
}

TEST(Elements, EncodingRoundsFloatsToEvenAndTruncatesIntegers) {
  EXPECT_EQ(Decode(Encode(2049, Type::kF16), Type::kF16), 2048);
  EXPECT_EQ(Decode(Encode(2051, Type::kF16), Type::kF16), 2052);
  EXPECT_EQ(Encode(65520, Type::kF16), 0x7c00);
  EXPECT_EQ(Encode(0x1.8p-24, Type::kF16), 2);
  EXPECT_EQ(Encode(-1, Type::kBf16), 0xbf80);
  EXPECT_EQ(Decode(Encode(1e9, Type::kF8e4m3), Type::kF8e4m3), 448);
  EXPECT_EQ(Encode(-1.9, Type::kI16), 0xffff);
  EXPECT_EQ(Encode(0x1p63, Type::kU64), 1ULL << 63);
}

TEST(Elements, PoisonIsNanInEveryFloatType) {
  for (const Type type :
       {Type::kF64, Type::kF32, Type::kF16, Type::kBf16, Type::kF8e4m3, Type::kF8e5m2}) {
    EXPECT_TRUE(std::isnan(Decode(Ones(type), type)));
    EXPECT_FALSE(Passes(Ones(type), Ones(type), {.type = type, .rtol = 1, .atol = 1}));
    EXPECT_TRUE(Passes(Ones(type), Ones(type), {.type = type, .bitwise = true}));
  }
}

TEST(Elements, ToleranceIsRelativeToTheExpectedValueAndNeverCoversInfinity) {
  const auto passes = [](double actual, double expected) {
    return Passes(BitCast<Bits>(actual), BitCast<Bits>(expected),
                  {.type = Type::kF64, .rtol = 0.5, .atol = 1});
  };
  EXPECT_TRUE(passes(4, 10));
  EXPECT_FALSE(passes(10, 4));
  EXPECT_TRUE(passes(INFINITY, INFINITY));
  EXPECT_FALSE(passes(1, INFINITY));
}

TEST(Elements, FormulasFollowTheProtocol) {
  EXPECT_EQ(Apply(Op::kRemainder, -7.5, 2), -1);
  EXPECT_EQ(Apply(Op::kRemainder, 7, 0), 0);
  EXPECT_EQ(Apply(Op::kShiftLeft, 1, 64), 0);
  EXPECT_EQ(Apply(Op::kShiftRight, -8, 1), -4);
  EXPECT_EQ(Apply(Op::kCdiv, 7, 2), 4);
  EXPECT_EQ(Apply(Op::kNextPow2, 0), 1);
  EXPECT_EQ(Apply(Op::kNextPow2, 4.5), 8);
  // i ? 10 - i : 5
  Pattern pattern{
      .type = Type::kI32, .kind = Pattern::Kind::kFormula, .constants = {0, 10, 0, 0, 5}};
  for (const Op op :
       {Op::kIndex, Op::kConstant, Op::kIndex, Op::kSubtract, Op::kConstant, Op::kSelect}) {
    pattern.ops[pattern.steps++] = static_cast<unsigned char>(op);
  }
  EXPECT_EQ(Generate(pattern, 0), 5);
  EXPECT_EQ(Generate(pattern, 3), 7);
}

TEST(Elements, MergedTotalsLeaveOutNans) {
  Totals first;
  Totals second;
  Add(first, Ones(Type::kF32), 4, Type::kF32, 0xff);
  for (const double value : {2.0, 3.0, -1e4, 2e4, HUGE_VAL})
    Add(second, Encode(value, Type::kF32), 9, Type::kF32, 0xff);
  Merge(first, second);
  EXPECT_THAT(first, testing::FieldsAre(HUGE_VAL, -1e4, HUGE_VAL, 5e8 + 13, 2e4, 5, 4, 1, 4, 1, 2,
                                        13, 1e4, HUGE_VAL, 0));
}

}  // namespace
}  // namespace gpubench::elements
