// gpubench-python.so: the worker, as a library for the interpreter that it has become.
#include "proto/common/process.h"
#include "server/worker/base/visible.h"
#include "server/worker/serve.h"

using gpubench::worker::python::Host;

// The arguments are those that python::Become() gave the interpreter.
extern "C" [[noreturn]] void GpubenchServe(const char* prefix, const char* request_file, int in,
                                           int out, Host::Handle handle, Host::Step call,
                                           Host::Step rewind) {
  gpubench::SetInstallPrefix(prefix);
  gpubench::worker::LoadsLazily() = true;
  gpubench::worker::Channel channel({in, out});
  const Host host(handle, call, rewind);
  gpubench::wire::Request request;
  (void)request.ParseFromString(gpubench::ReadFile(request_file));
  gpubench::worker::Serve(channel, &host, std::move(request));
}
