#include "server/worker/python/host.h"

#include "proto/common/environment.h"
#include "proto/common/error.h"
#include "proto/common/json.h"

namespace gpubench::worker::python {
namespace {

wire::Failure::Kind KindOf(wire::HostReply::Fault fault) {
  switch (fault) {
    case wire::HostReply::FAULT_MISMATCH:
      return wire::Failure::KIND_MISMATCH;
    case wire::HostReply::FAULT_WRONG:
      return wire::Failure::KIND_WRONG;
    case wire::HostReply::FAULT_NO_ROOM:
      return wire::Failure::KIND_UNLAUNCHABLE;
    default:
      return wire::Failure::KIND_RAISED;
  }
}

}  // namespace

wire::HostReply Host::Ask(const wire::HostRequest& request) const {
  namespace util = google::protobuf::util;
  auto options = WithDefaultValues();
  options.preserve_proto_field_names = true;
  std::string json;
  (void)util::MessageToJsonString(request, &json, options);
  const char* answer = handle_(json.c_str());
  wire::HostReply reply;
  if (answer == nullptr || !util::JsonStringToMessage(answer, &reply).ok())
    throw Invalid("Python's answer to the worker is garbled.");
  if (reply.fault() != wire::HostReply::FAULT_NONE)
    throw Failure(KindOf(reply.fault()), reply.message());
  return reply;
}

wire::PythonReply Host::Start(const wire::PythonRequest& request, void* stream) const {
  wire::HostRequest asked;
  wire::HostRequest::Start& start = *asked.mutable_start();
  start.set_framework(request.framework());
  *start.mutable_include() = request.include();
  start.set_gpu(request.device() != "cpu");
  start.set_stream(reinterpret_cast<std::uintptr_t>(stream));
  start.set_side(request.side());
  start.set_checkout(request.checkout());
  start.set_cache(request.cache());
  *start.mutable_stale() = request.stale();
  start.set_role(request.role());
  start.set_suite(request.suite());
  start.set_suites_environment(request.suites_environment());
  start.set_extensions(Variable("TORCH_EXTENSIONS_DIR"));
  wire::PythonReply reply;
  reply.set_is_fork(is_fork_);
  reply.set_description(Ask(asked).description());
  return reply;
}

void Host::Clear() const {
  wire::HostRequest request;
  request.set_clear(true);
  Ask(request);
}

void Host::Explain() const {
  wire::HostRequest request;
  request.set_explain(true);
  Ask(request);
}

}  // namespace gpubench::worker::python
