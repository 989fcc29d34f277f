#include "server/worker/cuda/graph.h"

namespace gpubench::worker::cuda {
namespace {

class DriverGraph final : public Replayable {
 public:
  DriverGraph(std::string name, CUstream stream) : name_(std::move(name)), stream_(stream) {}

  void Capture(const std::function<void()>& queue) override {
    const Driver& cuda = Cuda();
    Graph graph;
    // Capturing a blocking stream makes any use of the default stream an error, which spoils the
    // capture. On a non-blocking one, that work would run at once and be missing from the graph.
    Check(cuda.cuStreamBeginCapture(stream_, CU_STREAM_CAPTURE_MODE_GLOBAL), "capture a graph");
    try {
      queue();
    } catch (...) {
      if (!Faulted()) cuda.cuStreamEndCapture(stream_, graph.out());
      throw;
    }
    Require(cuda.cuStreamEndCapture(stream_, graph.out()));
    Require(cuda.cuGraphInstantiate(executable_.out(), graph.get(), 0));
    // Otherwise the first sample would include the upload.
    Check(cuda.cuGraphUpload(executable_.get(), stream_), "upload a graph");
  }

  void Replay() override {
    Check(Cuda().cuGraphLaunch(executable_.get(), stream_), "launch a graph");
  }

 private:
  void Require(CUresult result) const {
    if (UnlessFault(result) != CUDA_SUCCESS) throw CannotCapture(name_, Explain(Cuda(), result));
  }

  std::string name_;
  CUstream stream_;
  GraphExec executable_;
};

}  // namespace

std::unique_ptr<Replayable> MakeDriverGraph(std::string name, CUstream stream) {
  return std::make_unique<DriverGraph>(std::move(name), stream);
}

Failure CannotCapture(const std::string& name, const std::string& reason) {
  return {wire::Failure::KIND_UNSUPPORTED,
          fmt::format("Warm mode cannot capture {} in a graph: {}. Queue all its work on the "
                      "`stream` that it is passed, or use --mode cold, or set timer = \"wall\".",
                      name, reason)};
}

}  // namespace gpubench::worker::cuda
