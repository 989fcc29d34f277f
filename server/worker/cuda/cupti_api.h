// The little of CUPTI that is used. A toolkit need not have cupti.h.
//
// Each release of CUPTI adds fields to the end of its records. The beginnings that are declared
// here are the same from CUDA 12.4 to 13.5.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace gpubench::worker::cuda::cupti {

using Result = int;
constexpr Result kSuccess = 0;
constexpr Result kNoMoreRecords = 12;
constexpr Result kHasAnotherSubscriber = 39;

using Kind = std::uint32_t;
constexpr Kind kMemcpy = 1;
constexpr Kind kMemset = 2;
// The plain kind for kernels would make them run one at a time.
constexpr Kind kConcurrentKernel = 10;
constexpr Kind kPeerMemcpy = 22;

constexpr std::uint32_t kFlushForced = 1;

// How the records of all those kinds begin.
struct Record {
  Kind kind;
  std::array<std::byte, 12> unused;
  // In nanoseconds. Both are 0 if CUPTI had no room on the GPU to take them.
  std::uint64_t start;
  std::uint64_t end;
};

struct KernelRecord {
  Record head;
  std::array<std::byte, 16> unused;
  std::uint32_t stream;
  std::array<std::byte, 52> also_unused;
  const char* name;
};

using Callback = void(void* data, int domain, std::uint32_t id, const void* details);
using GiveBuffer = void(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records);
using TakeBuffer = void(void* context, std::uint32_t stream, std::uint8_t* buffer, std::size_t size,
                        std::size_t used);

// cuptiGetResultString
using GetResultString = Result(Result result, const char** text);
// cuptiSubscribe
using Subscribe = Result(void** subscriber, Callback* callback, void* data);
// cuptiActivityRegisterCallbacks
using RegisterCallbacks = Result(GiveBuffer* give, TakeBuffer* take);
// cuptiActivityEnable and cuptiActivityDisable
using Switch = Result(Kind kind);
// cuptiActivityFlushAll
using FlushAll = Result(std::uint32_t flags);
// cuptiActivityGetNextRecord
using GetNextRecord = Result(std::uint8_t* buffer, std::size_t used, Record** record);
// cuptiActivityGetNumDroppedRecords
using GetDropped = Result(void* context, std::uint32_t stream, std::size_t* count);

}  // namespace gpubench::worker::cuda::cupti
