// Streams, events and graphs.
#include <cmath>
#include <utility>

#include "tests/server/worker/cuda/fake/state.h"

namespace gpubench::fake {
namespace {

constexpr double kTickNanoseconds = 32;

void Record(CUevent handle, CUstream stream, unsigned flags) {
  const std::shared_ptr<CUevent_st> event = Now().events.At(handle);
  const bool captured = Now().capture && Now().capture->stream == stream;
  const bool external = flags == CU_EVENT_RECORD_EXTERNAL;
  Require(captured || !external, "CU_EVENT_RECORD_EXTERNAL is only for a capture");
  *event = {.recorded = !captured};
  // Without the flag, a captured event only orders the graph's nodes.
  if (captured && !external) return;
  Submit(stream, [event] {
    Trace("event");
    *event = {.recorded = true,
              .nanoseconds = std::floor(Now().nanoseconds / kTickNanoseconds) * kTickNanoseconds};
  });
}

double Reading(CUevent handle) {
  const CUevent_st& event = *Now().events.At(handle);
  Require(event.recorded, "the event was not recorded", CUDA_ERROR_INVALID_HANDLE);
  Require(event.nanoseconds.has_value(), "the event was not waited for", CUDA_ERROR_NOT_READY);
  return *event.nanoseconds;
}

}  // namespace

extern "C" {

CUresult cuStreamCreate(CUstream* phStream, unsigned Flags) {
  return Call(__func__, Needs::kContext, [&] {
    *phStream = Now().streams.Add({.blocking = Flags != CU_STREAM_NON_BLOCKING});
  });
}

CUresult cuStreamDestroy(CUstream hStream) {
  return Call(__func__, Needs::kContext, [&] { Now().streams.Remove(hStream); });
}

CUresult cuStreamSynchronize(CUstream /*hStream*/) {
  return Call(__func__, Needs::kIdle, [] {});
}

CUresult cuProfilerStart() {
  return Call(__func__, Needs::kContext, [] { Trace("start profiling"); });
}

CUresult cuProfilerStop() {
  return Call(__func__, Needs::kContext, [] { Trace("stop profiling"); });
}

CUresult cuEventCreate(CUevent* phEvent, unsigned Flags) {
  return Call(__func__, Needs::kContext, [&] {
    Require((Flags & CU_EVENT_DISABLE_TIMING) == 0, "the event cannot be timed");
    *phEvent = Now().events.Add({});
  });
}

CUresult cuEventDestroy(CUevent hEvent) {
  return Call(__func__, Needs::kContext, [&] { Now().events.Remove(hEvent); });
}

CUresult cuEventRecordWithFlags(CUevent hEvent, CUstream hStream, unsigned flags) {
  return Call(__func__, Needs::kContext, [&] { Record(hEvent, hStream, flags); });
}

// Under its name in CUDA 12.4.
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float* pMilliseconds, CUevent hStart, CUevent hEnd) {
  return Call(__func__, Needs::kContext, [&] {
    *pMilliseconds = static_cast<float>((Reading(hEnd) - Reading(hStart)) / 1e6);
  });
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode /*mode*/) {
  return Call(__func__, Needs::kContext, [&] {
    Require(hStream != nullptr && hStream != CU_STREAM_LEGACY,
            "the default stream cannot be captured", CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    Require(!Now().capture, "a capture is under way", CUDA_ERROR_ILLEGAL_STATE);
    Now().capture = Capture{.stream = Now().streams.At(hStream).get()};
  });
}

CUresult cuStreamGetCaptureInfo_v3(CUstream hStream, CUstreamCaptureStatus* captureStatus_out,
                                   cuuint64_t* /*id_out*/, CUgraph* graph_out,
                                   const CUgraphNode** /*dependencies_out*/,
                                   const CUgraphEdgeData** /*edgeData_out*/,
                                   std::size_t* /*numDependencies_out*/) {
  return Call(__func__, Needs::kContext, [&] {
    std::optional<Capture>& capture = Now().capture;
    *captureStatus_out = CU_STREAM_CAPTURE_STATUS_NONE;
    if (!capture || capture->stream != hStream) return;
    *captureStatus_out =
        capture->spoiled ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (!capture->spoiled && graph_out != nullptr) *graph_out = &capture->graph;
  });
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph* phGraph) {
  return Call(__func__, Needs::kContext, [&] {
    Require(Now().capture && Now().capture->stream == hStream, "the stream is not being captured",
            CUDA_ERROR_ILLEGAL_STATE);
    Capture capture = *std::exchange(Now().capture, std::nullopt);
    *phGraph = nullptr;
    if (capture.spoiled) throw Refusal{CUDA_ERROR_STREAM_CAPTURE_INVALIDATED};
    *phGraph = Now().graphs.Add(std::move(capture.graph));
  });
}

CUresult cuGraphGetNodes(CUgraph hGraph, CUgraphNode* nodes, std::size_t* numNodes) {
  return Call(__func__, Needs::kContext, [&] {
    Require(nodes == nullptr, "the fake only counts nodes");
    const bool is_being_captured = Now().capture && hGraph == &Now().capture->graph;
    *numNodes = (is_being_captured ? hGraph : Now().graphs.At(hGraph).get())->nodes.size();
  });
}

CUresult cuGraphDestroy(CUgraph hGraph) {
  return Call(__func__, Needs::kContext, [&] { Now().graphs.Remove(hGraph); });
}

CUresult cuGraphInstantiate(CUgraphExec* phGraphExec, CUgraph hGraph,
                            unsigned long long /*flags*/) {
  return Call(__func__, Needs::kIdle,
              [&] { *phGraphExec = Now().executables.Add({Now().graphs.At(hGraph)->nodes}); });
}

CUresult cuGraphUpload(CUgraphExec hGraphExec, CUstream hStream) {
  return Call(__func__, Needs::kContext, [&] {
    Now().executables.At(hGraphExec);
    Submit(hStream, [] { Trace("upload graph"); });
  });
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
  return Call(__func__, Needs::kContext, [&] {
    Submit(hStream, [graph = Now().executables.At(hGraphExec)] {
      for (const auto& node : graph->nodes) node();
    });
  });
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
  return Call(__func__, Needs::kContext, [&] { Now().executables.Remove(hGraphExec); });
}

}  // extern "C"
}  // namespace gpubench::fake
