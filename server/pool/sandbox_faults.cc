#include "server/pool/sandbox_faults.h"

#include <fmt/format.h>

#include <fstream>

#include "proto/common/findings.h"
#include "proto/common/process.h"

namespace gpubench::pool {

SandboxFault ExplainSandboxFault(const std::string& failure, const std::filesystem::path& proc) {
  const auto says = [&](const char* words) { return failure.find(words) != std::string::npos; };
  const auto setting = [&](const char* name) {
    std::string value;
    std::ifstream(proc / "sys" / name) >> value;
    return value;
  };
  if (says("Cannot start bwrap") || says("Unknown option")) {
    // RHEL 8 and 9, Debian 11 and Ubuntu 22.04 have older ones.
    constexpr const char* kFromConda = "conda install -c conda-forge 'bubblewrap>=0.8'";
    return {"It needs bubblewrap 0.8 or later on the daemon's PATH.",
            says("Unknown option") ? kFromConda
                                   : InstallCommand({"bubblewrap", "bubblewrap", "bubblewrap"})};
  }
  if (says("Can't mount proc")) {
    return {
        "Linux gives a sandbox its own /proc only if it can see one of which nothing is covered. "
        "Docker covers parts of it, and with --gpus so does NVIDIA's runtime. Mount a whole one "
        "where only root can reach it.",
        "docker run --volume /proc:/root/proc ..."};
  }
  const bool is_refused = says("namespace") || says("uid map") || says("RTM_NEWADDR");
  if (is_refused && setting("kernel/apparmor_restrict_unprivileged_userns") == "1") {
    return {"AppArmor forbids user namespaces to programs without a profile, as on Ubuntu 24.04.",
            fmt::format("sudo {} && gpubench stop",
                        ShellWord(InstallPrefix() / "share/gpubench/apparmor/install.sh"))};
  }
  if (is_refused && setting("user/max_user_namespaces") == "0")
    return {"User namespaces are turned off.", "sudo sysctl user.max_user_namespaces=15000"};
  if (is_refused && setting("kernel/unprivileged_userns_clone") == "0")
    return {"Only root may make user namespaces.",
            "sudo sysctl kernel.unprivileged_userns_clone=1"};
  if (is_refused) {
    return {"This process may not make user namespaces, as in a chroot or under Docker's profiles.",
            "docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined ..."};
  }
  return {
      "The compilers, and the libraries that gpubench was built with, must be in /usr or among "
      "`sandbox.dependencies`."};
}

}  // namespace gpubench::pool
