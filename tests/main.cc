#include <gmock/gmock.h>

#include <csignal>
#include <cstdlib>

int main(int argc, char** argv) {
  // As in the daemon: writing to a child that has died is an error, not the end of the process.
  std::signal(SIGPIPE, SIG_IGN);
  // The tests' own repositories have nothing to do with a CI job that runs them.
  for (const char* name : {"GITHUB_ACTIONS", "GITLAB_CI", "GPUBENCH_TOKEN", "GPUBENCH_CA"})
    ::unsetenv(name);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
