#include <gmock/gmock.h>

#include <csignal>

int main(int argc, char** argv) {
  // As in the daemon: writing to a child that has died is an error, not the end of the process.
  std::signal(SIGPIPE, SIG_IGN);
  testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
