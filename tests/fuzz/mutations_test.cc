// The fuzz targets on seeded mutations of their seeds, for every build and without libFuzzer.
#include <random>

#include "proto/common/file.h"
#include "tests/fuzz/targets.h"
#include "tests/support.h"

namespace gpubench::fuzz {
namespace {

std::string Mutated(std::string text, std::mt19937& random) {
  static const std::vector<std::string> kPieces = {
      "",  ",", ";",     "\"",  "{",    "}",       "[",    "]", "(", "\n",
      "-", "0", "1e308", "NaN", "null", "\\ud800", "\xff", "µ", "/0"};
  for (int edits = 1 + static_cast<int>(random() % 3); edits > 0; --edits) {
    const std::size_t at = random() % (text.size() + 1);
    const std::string piece = random() % 4 == 0
                                  ? text.substr(random() % (text.size() + 1), random() % 40)
                                  : kPieces[random() % kPieces.size()];
    text.replace(at, random() % 3, piece);
  }
  return text;
}

TEST(Mutations, AreTakenSoundlyOrRefusedAsWrongInput) {
  for (const auto& [name, target] : Targets()) {
    std::array<int, 2> outcomes{};
    for (const auto& file :
         std::filesystem::directory_iterator(GPUBENCH_SOURCE_DIR "/tests/fuzz/seeds/" + name)) {
      const std::string seed = ReadFile(file);
      ASSERT_TRUE(target(seed)) << file.path();
      std::mt19937 random(seed.size());
      for (int i = 0; i < 500; ++i) {
        const std::string input = Mutated(seed, random);
        ASSERT_NO_THROW(++outcomes.at(target(input) ? 1 : 0)) << input;
      }
    }
    EXPECT_THAT(outcomes, testing::Each(testing::Gt(10))) << name;
  }
}

}  // namespace
}  // namespace gpubench::fuzz
