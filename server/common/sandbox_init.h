// How a daemon talks to the init process: the first process of a sandbox, which starts the worker
// there.
//
//   gpubench-worker --sandbox-init MEMORY PROCESSES DISK FOLDER
//
// The three limits are whole numbers, and FOLDER, which may be empty, is where DISK counts. Its
// stdin is a socket, on which it sends one byte once it heeds the two signals below. It ends, and
// with it every process of the sandbox, when the worker ends, a limit is passed or that socket
// closes.
#pragma once

#include <csignal>
#include <string_view>

namespace gpubench::sandbox_init {

constexpr std::string_view kFlag = "--sandbox-init";

// Sent to the process group that it shares with bwrap, these stop and continue all that it guards.
// bwrap itself goes on, since Linux discards SIGTSTP in a group that no shell controls.
constexpr int kPause = SIGTSTP;
constexpr int kResume = SIGCONT;

// Its exit code is the worker's, or this plus the signal that ended it.
constexpr int kSignalled = 128;

}  // namespace gpubench::sandbox_init
