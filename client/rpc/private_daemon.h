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
  // `home` is absolute. Changes no file.
  //
  // Several hosts may share it, as on NFS. The first time that a host finds it in use by another,
  // it makes `home`/hosts/NAME, and from then on keeps to that.
  explicit PrivateDaemon(std::filesystem::path home, std::string program = DaemonProgram());

  // Short enough to bind, however deep `home` is.
  std::filesystem::path socket() const;
  std::filesystem::path log() const { return folder_ / "daemon.log"; }
  std::filesystem::path data() const { return folder_ / "data"; }

  // Throws Error if other users could reach or replace the socket.
  bool IsRunning() const;

  // Returns once a daemon listens: one that already did, a new one, or that of a client that was
  // quicker. Throws an Error with kUnavailable and the daemon's own message.
  void Start();

  // Whether a daemon that a client started is still alive, listening or not.
  bool HasProcess() const;

 private:
  void MoveToOwnFolder(const std::string& other_host);

  std::filesystem::path own_folder_;
  // `home`, or `own_folder_`.
  std::filesystem::path folder_;
  std::string program_;
};

}  // namespace gpubench::client
