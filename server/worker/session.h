// Carries out a worker's requests.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/worker/channel.h"
#include "server/worker/kept.h"
#include "server/worker/trial.h"

namespace gpubench::worker {

// All that a worker remembers between requests: blobs, its device, and the last load.
class Session {
 public:
  // Both must outlive it. `host` is null unless this process is Python. A `device` serves in place
  // of the one that the requests name.
  Session(Channel& channel, const python::Host* host, std::shared_ptr<Device> device = nullptr)
      : channel_(channel), host_(host), device_(std::move(device)) {}

  // Whatever goes wrong becomes the reply's `failure`.
  wire::Reply Handle(wire::Request request);

 private:
  // A program of the load, or why it could not be loaded.
  struct Slot {
    std::unique_ptr<Trial> trial;
    wire::Failure failure;
  };

  wire::Reply Dispatch(const wire::Request& request);
  std::string_view Blob(const std::string& digest) const;
  Device& Open(const std::string& id);
  void Allocate(const wire::LoadRequest& request);
  Slot LoadProgram(const wire::Program& program);
  Slot LoadFunction(const wire::Program& program);
  // Tells the daemon which program's code is about to run.
  void Announce(std::uint32_t program);
  Trial& Start(std::uint32_t program);
  wire::PythonReply StartPython(const wire::PythonRequest& request);
  wire::CheckReply Check(const wire::CheckRequest& request);
  wire::LoadReply Load(const wire::LoadRequest& request);
  wire::SampleReply Sample(const wire::SampleRequest& request);

  Channel& channel_;
  const python::Host* host_;
  std::map<std::string, std::string> blobs_;
  BlobReader read_blob_ = [this](const std::string& digest) { return Blob(digest); };
  std::string device_id_;
  std::shared_ptr<Device> device_;
  std::vector<Buffer> buffers_;
  // Of the last load or check.
  std::uint64_t seed_ = 0;
  std::optional<Kept> kept_;
  std::vector<Slot> slots_;
};

}  // namespace gpubench::worker
