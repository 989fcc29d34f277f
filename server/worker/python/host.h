// The interpreter that this process is, seen from the library that it has loaded.
#pragma once

#include "server/worker/device.h"

namespace gpubench::worker::python {

// Each method throws a Failure for whatever goes wrong in Python.
class Host {
 public:
  // Takes a HostRequest and gives a HostReply, as JSON. That lasts until the next call.
  using Handle = const char* (*)(const char* request);
  // Takes a program's number, and gives 0 if all went well.
  using Step = int (*)(int program);

  Host(Handle handle, Step call, Step rewind, bool is_fork = false)
      : handle_(handle), call_(call), rewind_(rewind), is_fork_(is_fork) {}

  wire::HostReply Ask(const wire::HostRequest& request) const;

  // This is timed, and so is no more than a call of the user's function.
  void Call(int program) const {
    if (call_(program) != 0) Explain();
  }

  // Drops the last result, and restores the arguments that the call changes.
  void Rewind(int program) const {
    if (rewind_(program) != 0) Explain();
  }

  // Whether the interpreter was forked, and so does not have the suite's files yet.
  bool is_fork() const { return is_fork_; }

  // `stream` is the device's, if one is open.
  wire::PythonReply Start(const wire::PythonRequest& request, void* stream) const;
  void Clear() const;

 private:
  void Explain() const;

  Handle handle_;
  Step call_;
  Step rewind_;
  bool is_fork_;
};

}  // namespace gpubench::worker::python
