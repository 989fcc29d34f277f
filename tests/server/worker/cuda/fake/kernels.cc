// What happens when a kernel's turn comes.
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "server/worker/runtime/elements.h"
#include "tests/server/worker/cuda/fake/state.h"

namespace gpubench::fake {
namespace {

using elements::Bits;
using worker::cuda::kThreads;
using worker::cuda::Signals;

template <typename Object>
Object* Objects(CUdeviceptr address, std::size_t count = 1) {
  return reinterpret_cast<Object*>(Resolve(address, count * sizeof(Object)));
}

std::byte* Elements(CUdeviceptr address, Bits count, elements::Type type) {
  return Resolve(address, count * elements::SizeOf(type));
}

// Visits each element with the part of the block that it belongs to.
template <typename Part, typename Visit>
void Walk(const Launch& launch, Bits count, const Visit& visit) {
  Require(launch.block[0] == kThreads, "the worker's kernel has the wrong block size");
  Part* parts = Objects<Part>(launch.arguments.back(), launch.grid[0]);
  std::fill_n(parts, launch.grid[0], Part());
  for (Bits i = 0; i < count; ++i) visit(parts[i / kThreads % launch.grid[0]], i);
}

void Fill(const Launch& launch) {
  const auto& args = launch.arguments;
  const auto& pattern = *Objects<elements::Pattern>(args[2]);
  std::byte* data = Elements(args[0], args[1], pattern.type);
  for (Bits i = 0; i < args[1]; ++i) {
    elements::Write(data, i, pattern.type, elements::Generate(pattern, i));
  }
  Now().poisoned.erase(args[0]);
  if (pattern.kind == elements::Pattern::Kind::kByte && pattern.byte != 0) {
    Now().poisoned[args[0]] = args[1] * elements::SizeOf(pattern.type);
  }
}

void Convert(const Launch& launch) {
  const auto& args = launch.arguments;
  const auto to_type = static_cast<elements::Type>(args[3]);
  const auto from_type = static_cast<elements::Type>(args[4]);
  std::byte* to = Elements(args[0], args[2], to_type);
  const std::byte* from = Elements(args[1], args[2], from_type);
  for (Bits i = 0; i < args[2]; ++i)
    elements::Write(to, i, to_type,
                    elements::Convert(elements::Read(from, i, from_type), from_type, to_type));
  Now().poisoned.erase(args[0]);
  if (Now().poisoned.contains(args[1]))
    Now().poisoned[args[0]] = args[2] * elements::SizeOf(to_type);
}

void Verify(const Launch& launch) {
  const auto& args = launch.arguments;
  const auto& pattern = *Objects<elements::Pattern>(args[2]);
  const std::byte* data = Elements(args[0], args[1], pattern.type);
  Walk<elements::Differences>(launch, args[1], [&](elements::Differences& part, Bits i) {
    if (elements::Generate(pattern, i) != elements::Read(data, i, pattern.type))
      elements::AddFailure(part, i);
  });
}

void Compare(const Launch& launch) {
  const auto& args = launch.arguments;
  const auto& rule = *Objects<elements::Tolerance>(args[3]);
  const std::byte* actual = Elements(args[0], args[2], rule.type);
  const std::byte* expected = Elements(args[1], args[2], rule.type);
  Walk<elements::Differences>(launch, args[2], [&](elements::Differences& part, Bits i) {
    elements::Compare(part, elements::Read(actual, i, rule.type),
                      elements::Read(expected, i, rule.type), i, rule);
  });
}

void Reduce(const Launch& launch) {
  const auto& args = launch.arguments;
  const auto type = static_cast<elements::Type>(args[2]);
  const std::byte* data = Elements(args[0], args[1], type);
  Walk<elements::Totals>(launch, args[1], [&](elements::Totals& part, Bits i) {
    elements::Add(part, elements::Read(data, i, type), i, type, args[3]);
  });
}

void BlockStream(const Launch& launch) {
  Signals& signals = *Objects<Signals>(launch.arguments[0]);
  if (signals.open == 0) signals.timed_out = 1;
  Now().nanoseconds += static_cast<double>(launch.arguments[2]) / kCyclesPerNanosecond;
}

void Clock(const Launch& launch) {
  Signals& signals = *Objects<Signals>(launch.arguments[0]);
  signals.nanoseconds = launch.arguments[1];
  signals.cycles =
      static_cast<Bits>(static_cast<double>(signals.nanoseconds) * kCyclesPerNanosecond);
}

// The flush and the copy, whose data nobody reads: buffers of 16-byte elements, and their count.
void Move(const Launch& launch) {
  const Bits count = launch.arguments.back();
  Require(Bits{launch.grid[0]} * launch.block[0] >= count, "the grid does not cover the buffer");
  for (std::size_t i = 0; i + 1 < launch.arguments.size(); ++i) {
    Resolve(launch.arguments[i], 16 * count);
    Now().nanoseconds += 16 * static_cast<double>(count) / kBytesPerNanosecond;
  }
}

double NamedNanoseconds(const std::string& name) {
  for (std::size_t unit = name.find("us"); unit != std::string::npos;
       unit = name.find("us", unit + 1)) {
    // In a mangled name, digits after "_Z" or a letter may be a length.
    const std::size_t before = name.find_last_not_of("0123456789", unit - 1);
    if (before != std::string::npos && before + 1 < unit && name[before] == '_') {
      return 1000 * std::stod(name.substr(before + 1, unit - before - 1));
    }
  }
  return 10'000;
}

void Simulate(const Launch& launch) {
  const std::string& name = launch.function->name;
  const auto says = [&](const char* word) { return name.find(word) != std::string::npos; };
  if (says("fake_fault")) throw Refusal{CUDA_ERROR_ILLEGAL_ADDRESS};
  if (says("fake_hang")) {
    for (;;) ::pause();
  }
  Now().nanoseconds += NamedNanoseconds(name);
  if (says("fake_idle")) return;
  for (const CUdeviceptr address : launch.arguments) {
    if (const auto buffer = Now().poisoned.extract(address)) {
      std::memset(Resolve(address, buffer.mapped()), says("fake_wrong") ? 0x3d : 0x3c,
                  buffer.mapped());
    }
  }
}

}  // namespace

void Execute(const Launch& launch) {
  static const std::map<std::string, void (*)(const Launch&)> own = {
      {"gpubench_fill", Fill},
      {"gpubench_convert", Convert},
      {"gpubench_verify", Verify},
      {"gpubench_compare", Compare},
      {"gpubench_reduce", Reduce},
      {"gpubench_block_stream", BlockStream},
      {"gpubench_clock", Clock},
      {"gpubench_scribble", Move},
      {"gpubench_flush", Move},
      {"gpubench_copy", Move},
      {"gpubench_empty", [](const Launch&) {}}};
  const auto found = own.find(launch.function->name);
  RunActivity(Activity::Kind::kKernel, launch.function->name,
              [&] { (found == own.end() ? Simulate : found->second)(launch); });
}

}  // namespace gpubench::fake
