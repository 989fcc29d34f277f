// The daemon that the client starts for its own user when no server is named.
#pragma once

#include <filesystem>
#include <string>

namespace gpubench::client {

// The gpubenchd beside this program, or else its bare name, to be found on PATH.
std::string DaemonProgram();

// Whether something accepts connections on this Unix socket.
bool IsListening(const std::filesystem::path& socket);

class PrivateDaemon {
 public:
  // `home` is absolute. Touches no file.
  explicit PrivateDaemon(std::filesystem::path home, std::string program = DaemonProgram());

  // Short enough to bind, however deep `home` is.
  const std::filesystem::path& socket() const { return socket_; }
  const std::filesystem::path& log() const { return log_; }

  // Throws Error if other users could reach or replace the socket.
  bool IsRunning() const;

  // Returns once a daemon listens: one that already did, a new one, or that of a client that was
  // quicker. Throws an Error with kUnavailable and the daemon's own message.
  void Start() const;

  // Whether a daemon that a client started is still alive, listening or not.
  bool HasProcess() const;

 private:
  std::filesystem::path home_;
  std::filesystem::path log_;
  std::filesystem::path socket_;
  std::string program_;
};

}  // namespace gpubench::client
