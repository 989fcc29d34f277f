// Carries out a worker's requests.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "server/worker/trial.h"

namespace gpubench::worker {

// Whether the worker must end after reporting this.
bool IsFatal(wire::Failure::Kind kind);

// All that a worker remembers between requests: blobs, its device, and the last load.
class Session {
 public:
  // Tells the daemon which program's code is about to run.
  using Notify = std::function<void(std::uint32_t program)>;

  explicit Session(Notify running) : running_(std::move(running)) {}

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
  void Seed(std::uint64_t seed);
  Slot LoadProgram(const wire::Program& program);
  Trial& Start(std::uint32_t program);
  wire::LoadReply Load(const wire::LoadRequest& request);
  wire::SampleReply Sample(const wire::SampleRequest& request);

  Notify running_;
  std::map<std::string, std::string> blobs_;
  BlobReader read_blob_ = [this](const std::string& digest) { return Blob(digest); };
  std::string device_id_;
  std::unique_ptr<Device> device_;
  std::vector<Buffer> buffers_;
  std::optional<std::uint64_t> seed_;
  std::vector<Slot> slots_;
};

}  // namespace gpubench::worker
