// gpubench-python.so: the worker, as a library for an interpreter. The last three arguments of each
// function are the interpreter's own functions.
#include <fcntl.h>
#include <unistd.h>

#include <map>
#include <memory>

#include "proto/common/process.h"
#include "server/worker/base/visible.h"
#include "server/worker/examine.h"
#include "server/worker/serve.h"
#include "server/worker/supervisor.h"

namespace wire = gpubench::wire;
namespace worker = gpubench::worker;
using worker::python::Host;

// For an interpreter that python::Become() has started, with the arguments that it gave. It returns
// only under a tool, and in a parent of forks. The result says whether to go on as one.
extern "C" bool GpubenchServe(const char* prefix, const char* request_file, int in, int out,
                              Host::Handle handle, Host::Step call, Host::Step rewind) {
  gpubench::SetInstallPrefix(prefix);
  worker::LoadsLazily() = true;
  const Host host(handle, call, rewind);
  wire::Request request;
  (void)request.ParseFromString(gpubench::ReadFile(request_file));
  if (request.python().role() == wire::PythonRequest::ROLE_EXAMINED) {
    worker::RunExamined(request.python().examined_folder(), &host);
    return false;
  }
  // It stays open for a parent of forks, which is asked for those on it.
  static worker::Channel channel({in, out});
  worker::Session session(channel, &host);
  if (request.python().role() != wire::PythonRequest::ROLE_FORK_PARENT)
    worker::Serve(channel, session, std::move(request));
  const wire::Reply reply = session.Handle(std::move(request));
  channel.Send(reply);
  return !reply.has_failure();
}

// For a new fork, whose stdin and stdout lead to the daemon. It learns on `status` how the worker
// ended.
extern "C" [[noreturn]] void GpubenchServeFork(int status, Host::Handle handle, Host::Step call,
                                               Host::Step rewind) {
  worker::ForkUnderSupervisor(gpubench::Fd(status));
  worker::Channel channel;
  const Host host(handle, call, rewind, /*is_fork=*/true);
  worker::Session session(channel, &host);
  worker::Serve(channel, session);
}

// For a user's own interpreter. It answers the daemon on `socket` until that hangs up. `device` is
// as this process counts GPUs. Gives null, or why the process can serve no more.
extern "C" const char* GpubenchServeAsGuest(const char* prefix, int socket, const char* device,
                                            Host::Handle handle, Host::Step call,
                                            Host::Step rewind) {
  // They are never closed, since a framework's allocator remembers their streams.
  static auto& devices = *new std::map<std::string, std::shared_ptr<worker::Device>>;
  static std::string fault;
  if (!fault.empty()) return fault.c_str();
  try {
    gpubench::SetInstallPrefix(prefix);
    worker::IsGuest() = true;
    const std::string id = device;
    if (!devices[id])
      devices[id] = (id == "cpu" ? worker::CpuBackend() : worker::CudaBackend()).open(id);
    worker::Channel channel(
        {::fcntl(socket, F_DUPFD_CLOEXEC, 0), ::fcntl(socket, F_DUPFD_CLOEXEC, 0)});
    const Host host(handle, call, rewind);
    auto session = std::make_unique<worker::Session>(channel, &host, devices[id]);
    if (worker::Answer(channel, *session) != wire::Failure::KIND_FAULT) return nullptr;
    // After a fault, the driver must not be called, not even to free anything.
    [[maybe_unused]] static const worker::Session* const abandoned = session.release();
    fault = "A kernel has faulted, and CUDA cannot recover from that within a process.";
  } catch (const std::exception& error) {
    fault = error.what();
  }
  return fault.c_str();
}
