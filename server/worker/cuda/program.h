// Loaded programs. The kinds differ in how they queue their work, and are timed alike.
#pragma once

#include <memory>
#include <string>

#include "server/worker/cuda/graph.h"
#include "server/worker/cuda/kernel_timer.h"
#include "server/worker/cuda/timer.h"

namespace gpubench::worker::cuda {

class GpuProgram : public Program {
 public:
  GpuProgram(const wire::Program& program, Timer& timer);

  void Setup(std::uint64_t seed) final;
  void Run() final;
  void RunThen(const std::function<void()>& next) final;
  Sample Time(v1::Mode mode, std::uint32_t launches) final;

 protected:
  // Where the calls put their work.
  virtual CUstream stream() const = 0;
  // Whether they might use other streams too.
  virtual bool MayStray() const { return false; }
  // Queues the setup call, if there is one.
  virtual void QueueSetup() = 0;
  virtual void QueueCalls() = 0;
  // Throws KIND_UNSUPPORTED if it is plain without trying that no graph can hold the calls.
  virtual void RequireCapturable() const {}
  virtual std::unique_ptr<Replayable> MakeGraph() const { return MakeDriverGraph(name_, stream()); }

  // A graph refers to the program's code, so a subclass calls this before it unloads that.
  void DropGraph() { graph_.reset(); }
  const std::string& name() const { return name_; }

 private:
  Timer& timer_;
  std::string name_;
  v1::Timer timer_kind_;
  KernelTimer kernel_timer_;
  // As Work::suspect.
  bool suspect_ = false;
  std::unique_ptr<Replayable> graph_;
  std::uint32_t graph_launches_ = 0;
};

// As Device::Load(), for `__global__` functions.
std::unique_ptr<Program> LoadKernels(const Gpu& gpu, Timer& timer, const wire::Program& program,
                                     const wire::Artifact& artifact, const Bindings& bindings);

// As Device::Load(), for host functions.
std::unique_ptr<Program> LoadLaunchers(Timer& timer, const wire::Program& program,
                                       const wire::Artifact& artifact, const Bindings& bindings);

// As Device::Adopt().
std::unique_ptr<Program> AdoptCallbacks(const Gpu& gpu, Timer& timer, const wire::Program& program,
                                        Callbacks callbacks);

}  // namespace gpubench::worker::cuda
