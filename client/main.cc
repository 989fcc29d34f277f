#include <clocale>
#include <csignal>
#include <cstdlib>

#include "client/commands/subcommand.h"

int main(int argc, char** argv) {
  using gpubench::client::ExitCode;
  // For the width of characters on a terminal. Numbers keep the "C" locale.
  std::setlocale(LC_CTYPE, "");
  // gRPC's own resolver waits for seconds on a silent name server.
  ::setenv("GRPC_DNS_RESOLVER", "native", /*overwrite=*/0);
  // What gRPC would print of a failed handshake is in the error too.
  ::setenv("GRPC_VERBOSITY", "NONE", /*overwrite=*/0);
  const ExitCode code = gpubench::client::Main(argc, argv);
  // Only a death by the signal makes a shell end the loop or script around this command.
  if (code == ExitCode::kInterrupted) std::raise(SIGINT);
  // gRPC's threads still run, as OpenChannel() explains, so no static object may be destroyed. No
  // output is buffered.
  std::_Exit(static_cast<int>(code));
}
