#include "server/worker/python/function.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "server/common/types.h"

namespace gpubench::worker::python {
namespace {

int NextNumber() {
  static int last = 0;
  return ++last;
}

std::span<std::byte> BytesAt(Address address, const wire::Buffer& spec) {
  return {reinterpret_cast<std::byte*>(address), BytesOf(spec)};
}

// A graph that the program's framework holds. PyTorch must know of a capture, or its allocator
// would free what the graph uses, and its random operators would refuse to run.
class FrameworkGraph final : public Replayable {
 public:
  FrameworkGraph(const Host& host, int program) : host_(host), program_(program) {}

  void Capture(const std::function<void()>& queue) override {
    Take(wire::HostRequest::GRAPH_STEP_BEGIN);
    try {
      queue();
    } catch (const Failure& first) {
      try {
        Take(wire::HostRequest::GRAPH_STEP_END);
      } catch (const Failure&) {
        // Ending a spoilt capture fails too, but says less of the cause.
        throw first;
      }
      throw;
    }
    Take(wire::HostRequest::GRAPH_STEP_END);
    // The first replay uploads the graph, which no sample should include.
    Replay();
  }

  void Replay() override { Take(wire::HostRequest::GRAPH_STEP_REPLAY); }

 private:
  void Take(wire::HostRequest::GraphStep step) const {
    wire::HostRequest request;
    request.set_program(program_);
    request.set_graph(step);
    host_.Ask(request);
  }

  const Host& host_;
  int program_;
};

}  // namespace

Function::Function(const Host& host, Device& device, wire::Program spec, const Bindings& bindings)
    : host_(host),
      device_(device),
      spec_(std::move(spec)),
      number_(NextNumber()),
      imports_layout_(spec_.python().heap_layout()) {
  for (int i = 0; i < spec_.buffers_size(); ++i) {
    wire::View& view = buffers_.emplace_back();
    *view.mutable_spec() = bindings.buffers.at(static_cast<int>(spec_.buffers(i)));
    view.mutable_spec()->clear_init();
    *view.mutable_spec()->mutable_shape() = spec_.python().shapes().at(i).extents();
    view.set_address(bindings.addresses[spec_.buffers(i)]);
    view.set_on_host(spec_.host_memory() || device_.stream() == nullptr);
  }
  wire::HostRequest request;
  *request.mutable_load()->mutable_program() = spec_;
  request.mutable_load()->mutable_buffers()->Add(buffers_.begin(), buffers_.end());
  const bool makes_graphs = Ask(std::move(request)).makes_graphs();
  calls_layout_.emplace(spec_.python().heap_layout());
  const auto bind = [this] {
    const wire::HostReply reply = Ask(next_setup_);
    was_rebound_ = reply.was_rebound();
    has_new_arguments_ |= reply.has_new_arguments();
  };
  Callbacks callbacks{.setup = bind, .call = [this] { Call(); }};
  if (makes_graphs)
    callbacks.make_graph = [this] { return std::make_unique<FrameworkGraph>(host_, number_); };
  timed_ = device_.Adopt(spec_, std::move(callbacks));
}

Function::~Function() {
  timed_.reset();
  wire::HostRequest request;
  request.set_unload(true);
  try {
    Ask(std::move(request));
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
}

wire::HostReply Function::Ask(wire::HostRequest request) const {
  request.set_program(number_);
  return host_.Ask(request);
}

void Function::Setup(std::uint64_t seed) {
  next_setup_.set_bind(seed);
  timed_->Setup(seed);
}

bool Function::Renew(std::uint64_t seed, bool in_place) {
  in_place ? next_setup_.set_renew(seed) : next_setup_.set_replace(seed);
  timed_->Setup(seed);
  return was_rebound_;
}

void Function::Rehearse() const {
  wire::HostRequest request;
  request.set_rehearse(true);
  Ask(std::move(request));
}

void Function::Scribble() const {
  wire::HostRequest request;
  request.set_scribble(true);
  Ask(std::move(request));
}

std::vector<wire::View> Function::Inputs() const {
  wire::HostRequest request;
  request.set_list_inputs(true);
  const wire::HostReply reply = Ask(std::move(request));
  return {reply.outputs().begin(), reply.outputs().end()};
}

void Function::Call() {
  if (!next_call_) return host_.Call(number_);
  first_call_.MergeFrom(Ask(*std::exchange(next_call_, std::nullopt)).first_call());
}

std::string Function::Watch(const std::function<void()>& wait) {
  Scribble();
  host_.Rewind(number_);
  next_call_.emplace().set_watch(true);
  timed_->RunThen([] {});
  wait();
  wire::HostRequest request;
  request.set_end_watch(true);
  return Ask(std::move(request)).late_output();
}

void Function::Run() {
  host_.Rewind(number_);
  wire::HostRequest request;
  request.set_spoil(true);
  Ask(request);
  const auto start = std::chrono::steady_clock::now();
  timed_->Run();
  if (first_call_.seconds() == 0)
    first_call_.set_seconds(Seconds(std::chrono::steady_clock::now() - start).count());
  Collect();
}

void Function::Collect() {
  wire::HostRequest request;
  request.set_take(true);
  const wire::HostReply reply = Ask(request);
  restores_ = reply.restores();
  first_call_.MergeFrom(reply.first_call());
  if (spec_.python().leaves()) {
    leaves_.assign(reply.outputs().begin(), reply.outputs().end());
  } else {
    for (const wire::View& output : reply.outputs()) Deliver(output);
  }
}

void Function::RunObserved(const std::function<void(bool is_running)>& observe) {
  host_.Rewind(number_);
  timed_->RunObserved(observe);
}

void Function::Deliver(const wire::View& output) const {
  const auto buffer = std::ranges::find_if(buffers_, [&](const wire::View& view) {
    return view.spec().name() == output.spec().name() &&
           BytesOf(view.spec()) == BytesOf(output.spec());
  });
  if (buffer == buffers_.end())
    throw std::runtime_error("Python gave an output that fits no buffer.");
  if (output.address() == buffer->address()) return;
  if (!spec_.host_memory()) return Store(output, buffer->address(), device_);
  const std::span<std::byte> to = BytesAt(buffer->address(), buffer->spec());
  if (!output.on_host()) return device_.Download(to, output.address());
  std::ranges::copy(BytesAt(output.address(), output.spec()), to.begin());
}

Sample Function::Time(v1::Mode mode, std::uint32_t launches) {
  const bool warm = mode == v1::MODE_WARM;
  if (warm && restores_) {
    throw Failure(wire::Failure::KIND_UNSUPPORTED,
                  "It changes an argument, which warm mode cannot restore between launches. Use "
                  "--mode cold.");
  }
  host_.Rewind(number_);
  if (!samples_layout_) samples_layout_.emplace(spec_.python().heap_layout());
  try {
    return timed_->Time(mode, launches);
  } catch (const Failure& failure) {
    const bool captures = warm && device_.stream() != nullptr && spec_.timer() == v1::TIMER_DEVICE;
    if (!captures || failure.kind() != wire::Failure::KIND_RAISED) throw;
    throw Failure(wire::Failure::KIND_UNSUPPORTED,
                  fmt::format("Warm mode cannot capture it in a graph. Use --mode cold, or set "
                              "timer = \"wall\".\n{}",
                              failure.what()));
  }
}

std::optional<std::string> Function::Judge(const wire::HostRequest::Judge& judge) const {
  wire::HostRequest request;
  *request.mutable_judge() = judge;
  const wire::HostReply reply = Ask(std::move(request));
  return reply.judged() ? std::optional(reply.message()) : std::nullopt;
}

void Store(const wire::View& view, Address to, Device& device) {
  if (view.on_host()) return device.Upload(to, BytesAt(view.address(), view.spec()));
  device.Copy(to, view.address(), BytesOf(view.spec()));
  // Python may free the elements next, and a download is the one operation that waits.
  std::byte first{};
  device.Download({&first, std::min<std::size_t>(BytesOf(view.spec()), 1)}, to);
}

}  // namespace gpubench::worker::python
