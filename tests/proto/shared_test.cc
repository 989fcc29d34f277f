#include <csignal>

#include "proto/common/digest.h"
#include "proto/common/process.h"
#include "proto/common/text.h"
#include "proto/common/units.h"
#include "tests/support.h"

namespace gpubench {
namespace {

using testing::HasSubstr;

TEST(Digest, IsSha256) {
  EXPECT_EQ(Digest("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_TRUE(IsDigest(Digest("")));
  EXPECT_FALSE(IsDigest("../" + Digest("").substr(3)));
}

TEST(Units, AreReadAsPeopleWriteThem) {
  EXPECT_DOUBLE_EQ(ParseDuration("500ms").count(), 0.5);
  EXPECT_DOUBLE_EQ(ParseDuration("1.5m").count(), 90);
  EXPECT_DOUBLE_EQ(ParsePercent("0.5%"), 0.005);
  for (const char* text : {"2", "0s", "-1s", "nans", "9999h"}) {
    EXPECT_THAT(ErrorOf([&] { ParseDuration(text); }), HasSubstr(text));
  }
  EXPECT_THAT(ErrorOf([] { ParsePercent("0.02"); }), HasSubstr("0.02"));
}

TEST(Text, SuggestsOnlyANearName) {
  EXPECT_THAT(UnknownName("kernel", "sofmax", "kernels", {"copy", "softmax"}),
              HasSubstr(R"(Did you mean "softmax"?)"));
  EXPECT_THAT(UnknownName("kernel", "attention", "kernels", {"copy", "softmax"}),
              testing::Not(HasSubstr("Did you mean")));
}

TEST(Text, IsAbridgedBetweenCharacters) {
  std::string text = "start";
  for (int i = 0; i < 1000; ++i) text += "µ";
  for (const std::size_t limit : {200, 201, 202, 203}) {
    const std::string abridged = Abridge(text + "end", limit);
    EXPECT_THAT(abridged, testing::AllOf(testing::StartsWith("start"), testing::EndsWith("end")));
    EXPECT_EQ(ValidUtf8(abridged), abridged);
  }
}

TEST(Process, GivesBothStreamsAndTheEnd) {
  const Captured captured =
      Capture({.argv = {"sh", "-c", "head -c 200000 /dev/zero >&2; echo $WORD; kill -TERM $$"},
               .environment = {"WORD=hello"}});
  EXPECT_EQ(captured.out, "hello\n");
  EXPECT_EQ(captured.err.size(), 200000);
  EXPECT_EQ(captured.exit.signal, SIGTERM);
  EXPECT_THAT(ErrorOf([] { Capture({.argv = {"no-such-program"}}); }),
              HasSubstr("no-such-program"));
}

}  // namespace
}  // namespace gpubench
