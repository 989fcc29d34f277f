// Child processes: git, workers, compilers.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "proto/common/file.h"

namespace gpubench {

// The two ends of a pipe.
struct Pipe {
  Pipe();
  Fd read;
  Fd write;
};

// How to start a child. It inherits no descriptor but these three, and no signal mask or action.
struct Command {
  enum class Group : std::uint8_t {
    kInherit,
    // It leads a process group, and signals to it reach its descendants too.
    kOwn,
    // Likewise, and it leaves the terminal's session.
    kOwnSession,
  };

  // The program, looked up in PATH unless it has a slash, and its arguments.
  std::vector<std::string> argv;
  // Empty: the parent's.
  std::filesystem::path directory = {};
  // "NAME=value" entries that are added to the parent's environment, or replace a part of it.
  std::vector<std::string> environment = {};
  // -1 is /dev/null.
  int in = -1;
  int out = -1;
  int err = -1;
  Group group = Group::kInherit;
};

// How a child ended: by a signal, or else with a code.
struct Exit {
  // The code of a process that is no child of this one.
  static constexpr int kUnknown = -1;

  int code = 0;
  int signal = 0;

  bool ok() const { return code == 0 && signal == 0; }
  // "exit code 1" or "signal 11 (Segmentation fault)".
  std::string Describe() const;
};

// Owns a child, which is killed and reaped unless it was waited for or detached.
class Child {
 public:
  // Throws an Error with kNotFound if there is no such program.
  explicit Child(const Command& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  pid_t pid() const { return pid_; }
  // Signals the child, with its group if it leads one. Does nothing once it is reaped.
  void Signal(int signal) const;
  Exit Wait();
  // As Wait(), and kills what is left of the child's group.
  Exit WaitAndKillGroup();
  // Empty while the child runs.
  std::optional<Exit> Poll();
  // Lets the child outlive this object.
  void Detach() { exit_.emplace(); }

 private:
  std::optional<Exit> Reap(int flags);

  pid_t pid_ = 0;
  bool leads_group_;
  std::optional<Exit> exit_;
};

// What a finished child left.
struct Captured {
  Exit exit;
  std::string out;
  std::string err;
};

// Runs `command` to its end, and collects its stdout and stderr.
Captured Capture(Command command);

// The folder above the one that holds this program, and so bin/ and share/gpubench/.
std::filesystem::path InstallPrefix();
// For a library of ours in someone else's program. Not thread-safe.
void SetInstallPrefix(std::filesystem::path prefix);

}  // namespace gpubench
