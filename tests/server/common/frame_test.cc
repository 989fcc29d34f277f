#include "server/common/frame.h"

#include "gpubench/v1/history.pb.h"
#include "tests/support.h"

namespace gpubench {
namespace {

TEST(Frames, ArriveInAnyPieces) {
  const auto sent = Parse<v1::Alias>("old_name: 'a'");
  std::string received;
  int whole = 0;
  for (const char byte : Frame(sent) + Frame(sent)) {
    v1::Alias message;
    received += byte;
    if (Unframe(received, message) && message.old_name() == "a") ++whole;
  }
  EXPECT_EQ(whole, 2);
  EXPECT_EQ(received, "");
}

}  // namespace
}  // namespace gpubench
