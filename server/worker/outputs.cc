#include "server/worker/outputs.h"

#include <algorithm>
#include <deque>

#include "proto/common/error.h"
#include "server/common/types.h"

namespace gpubench::worker {
namespace {

// One of Python's arrays, copied only if the device cannot read it where it is.
class ViewOnDevice {
 public:
  ViewOnDevice(const wire::View& view, Device& device)
      : array_{device, view.spec(), view.address()} {
    if (!view.on_host() || device.stream() == nullptr) return;
    memory_ = AllocateFor(view.spec(), BytesOf(view.spec()), device);
    array_.address = memory_->address();
    python::Store(view, array_.address, device);
  }

  const Array& array() const { return array_; }

 private:
  Array array_;
  std::unique_ptr<Memory> memory_;
};

void CompareInto(wire::BufferReport& report, const Array& actual, const Array& expected,
                 const wire::Comparison& comparison) {
  const elements::Differences found = actual.Compare(expected.address, comparison);
  report.set_error(found.worst);
  if (found.count == 0) return;
  wire::Mismatch& wrong = *report.mutable_wrong() =
      actual.Describe(found, expected.At(found.first));
  if (!comparison.by_sum()) return;
  wrong.set_actual(actual.SumText(comparison));
  wrong.set_expected(expected.SumText(comparison));
}

const wire::Comparison* ComparisonOf(const wire::BufferReport& report,
                                     const wire::CheckRequest& request) {
  const auto found = std::ranges::find_if(request.compare(), [&](const wire::Comparison& one) {
    return one.buffer() == report.buffer() && one.leaf() == report.leaf().name();
  });
  return found == request.compare().end() ? nullptr : &*found;
}

// Names an input, of the program's buffers or of its setup's arrays, that would pass as an output.
void TryInputs(const Outputs& outputs, const wire::CheckRequest& request, wire::CheckReply& reply) {
  const auto try_input = [&](const wire::Buffer& spec, const auto& passes) {
    for (wire::BufferReport& report : *reply.mutable_buffers()) {
      const wire::Comparison* comparison = ComparisonOf(report, request);
      if (comparison == nullptr) continue;
      const std::optional<Array> expected = outputs.kept.Find(
          request.slot(),
          report.has_leaf() ? report.leaf() : outputs.buffers[report.buffer()].spec());
      if (expected && expected->spec.type() == spec.type() && spec.count() > 1 &&
          expected->spec.count() == spec.count() && passes(expected->address, *comparison))
        report.set_passing_input(spec.name());
    }
  };
  for (const wire::BufferReport& report : reply.buffers()) {
    if (report.has_leaf()) continue;
    const Array input = outputs.buffers[report.buffer()].array();
    if (input.spec.role() != wire::Buffer::ROLE_IN) continue;
    try_input(input.spec, [&](Address expected, const wire::Comparison& comparison) {
      return input.Compare(expected, comparison).count == 0;
    });
  }
  if (outputs.function == nullptr) return;
  for (const wire::View& view : outputs.function->Inputs()) {
    try_input(view.spec(), [&](Address expected, const wire::Comparison& comparison) {
      return ViewOnDevice(view, outputs.device).array().Compare(expected, comparison).count == 0;
    });
  }
}

void AskJudge(const Outputs& outputs, const wire::CheckRequest& request, wire::CheckReply& reply) {
  wire::HostRequest::Judge judge;
  judge.set_has_reference(request.judge().has_reference());
  std::deque<std::vector<std::byte>> copies;
  for (const Array& kept :
       judge.has_reference() ? outputs.kept.All(request.slot()) : std::vector<Array>()) {
    std::vector<std::byte>& copy = copies.emplace_back(BytesOf(kept.spec) + 1);
    outputs.device.Download(std::span(copy).first(copy.size() - 1), kept.address);
    wire::View& view = *judge.add_expected();
    *view.mutable_spec() = kept.spec;
    view.set_address(reinterpret_cast<Address>(copy.data()));
    view.set_on_host(true);
  }
  if (const auto complaint = outputs.function->Judge(judge)) reply.set_complaint(*complaint);
}

}  // namespace

Array Outputs::ExpectedOf(const Buffer& buffer, const wire::CheckRequest& request) const {
  if (const std::optional<Array> copy = kept.Find(request.slot(), buffer.spec())) return *copy;
  throw Invalid("No copy of {} was kept to compare it with.", buffer.spec().name());
}

void Outputs::Examine(const wire::CheckRequest& request, Detail detail,
                      wire::CheckReply& reply) const {
  if (request.keep_size() > 0 || request.keep_leaves()) kept.Empty(request.slot());
  for (wire::BufferReport& report : *reply.mutable_buffers()) {
    const Buffer& buffer = buffers[report.buffer()];
    if (detail == Detail::kReductions && IsOutput(buffer.spec()))
      *report.mutable_reduction() = buffer.Reduce();
    if (std::ranges::count(request.keep(), report.buffer()) > 0)
      kept.Keep(request.slot(), buffer.array());
    if (const wire::Comparison* comparison = ComparisonOf(report, request))
      CompareInto(report, buffer.array(), ExpectedOf(buffer, request), *comparison);
    if (report.has_wrong())
      report.mutable_wrong()->set_poisoned(
          buffer.IsPoison(buffer.array().At(report.wrong().index())));
  }
  for (const wire::View& view :
       function != nullptr ? function->leaves() : std::vector<wire::View>()) {
    const ViewOnDevice leaf(view, device);
    wire::BufferReport& report = *reply.add_buffers();
    *report.mutable_leaf() = view.spec();
    if (detail == Detail::kReductions)
      *report.mutable_reduction() = leaf.array().Reduce(/*poison=*/0);
    if (request.keep_leaves()) kept.Keep(request.slot(), leaf.array());
    const wire::Comparison* comparison = ComparisonOf(report, request);
    const std::optional<Array> expected = kept.Find(request.slot(), view.spec());
    if (comparison != nullptr && expected)
      CompareInto(report, leaf.array(), *expected, *comparison);
  }
  if (request.tries_inputs()) TryInputs(*this, request, reply);
  if (request.has_judge() && function != nullptr) AskJudge(*this, request, reply);
}

}  // namespace gpubench::worker
