#include "server/plan/aliases.h"

#include "tests/support.h"

namespace gpubench {
namespace {

Aliases AliasesOf(const std::vector<std::pair<std::string, std::string>>& pairs) {
  std::vector<v1::Alias> aliases;
  for (const auto& [old_name, new_name] : pairs) {
    aliases.emplace_back().set_old_name(old_name);
    aliases.back().set_new_name(new_name);
  }
  return Aliases(aliases);
}

TEST(Aliases, FollowAChainOfWholeParts) {
  const Aliases aliases = AliasesOf({{"sum", "total"}, {"total/v1", "total/v2"}});
  EXPECT_THAT(aliases.Lineage("sum/v1/n=1"),
              testing::ElementsAre("sum/v1/n=1", "total/v1/n=1", "total/v2/n=1"));
  EXPECT_THAT(aliases.Lineage("summit/v1"), testing::ElementsAre("summit/v1"));
  EXPECT_THAT(aliases.Ancestry("total/v2"), testing::Contains("sum/v1"));
}

TEST(Aliases, LeaveANameThatIsStillInUse) {
  const Aliases aliases = AliasesOf({{"a", "b"}, {"b", "a"}});
  EXPECT_EQ(aliases.Between({"a/x"}, {"b/x"})("a/x"), "b/x");
  EXPECT_EQ(aliases.Between({"a/x"}, {"a/x", "b/x"})("a/x"), "a/x");
}

}  // namespace
}  // namespace gpubench
