#include "server/pool/sandbox_faults.h"

#include "proto/common/file.h"
#include "tests/support.h"

namespace gpubench::pool {
namespace {

TEST(SandboxFaults, EachHostsRefusalGetsItsOwnFix) {
  struct Row {
    std::string printed, setting, value, fix;
  };
  const std::string apparmor = "kernel/apparmor_restrict_unprivileged_userns";
  for (const Row& row : std::vector<Row>{
           {"bwrap: setting up uid map: Permission denied", apparmor, "1", "apparmor/install.sh"},
           {"bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", apparmor, "1",
            "apparmor/install.sh"},
           {"bwrap: No permissions to create new namespace", apparmor, "0", "seccomp=unconfined"},
           {"bwrap: Creating new namespace failed", "user/max_user_namespaces", "0",
            "max_user_namespaces="},
           {"bwrap: Unknown option --disable-userns", apparmor, "1", "bubblewrap>=0.8"},
           {"Cannot start bwrap: No such file or directory", apparmor, "1", "bubblewrap"},
           {"bwrap: Can't mount proc on /newroot/proc: Operation not permitted", apparmor, "1",
            "/proc:"}}) {
    const TempDir proc;
    WriteFile(proc.path() / "sys" / row.setting, row.value + "\n");
    EXPECT_THAT(ExplainSandboxFault(row.printed, proc.path()).fix, testing::HasSubstr(row.fix))
        << row.printed;
  }
}

}  // namespace
}  // namespace gpubench::pool
