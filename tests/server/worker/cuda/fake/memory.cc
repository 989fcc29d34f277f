// Allocating and copying.
#include <cstring>
#include <utility>

#include "tests/server/worker/cuda/fake/state.h"

namespace gpubench::fake {
namespace {

CUdeviceptr NextAddress(std::size_t size) {
  // Never reused, so that a stale pointer is caught.
  static CUdeviceptr next = 0x0100'0000'0000'0000;
  return std::exchange(next, next + (size / 256 + 2) * 256);
}

std::vector<std::byte> Rubbish(std::size_t size) {
  return std::vector<std::byte>(size, std::byte{0xcd});
}

Block* Holder(const Handles<Block>& blocks, CUdeviceptr address) {
  for (const auto& [block, owner] : blocks.live()) {
    if (address - block->address < block->bytes.size()) return block;
  }
  return nullptr;
}

Block* PinnedAt(const void* host) {
  for (const auto& [block, owner] : Now().pinned.live()) {
    if (block->bytes.data() == host) return block;
  }
  throw Refusal{CUDA_ERROR_INVALID_VALUE, "not the start of pinned memory"};
}

void Spend(Activity::Kind kind, std::size_t bytes) {
  RunActivity(kind, "",
              [&] { Now().nanoseconds += static_cast<double>(bytes) / kBytesPerNanosecond; });
}

}  // namespace

Block* Reserve(std::size_t size) {
  std::size_t room = Setting("FAKE_CUDA_MEMORY", 2LL << 30);
  for (const auto& [block, owner] : Now().memory.live()) room -= block->bytes.size();
  if (size > room) throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
  return Now().memory.Add({.address = NextAddress(size), .bytes = Rubbish(size)});
}

void Release(CUdeviceptr address) {
  Block* block = Holder(Now().memory, address);
  Require(block != nullptr && block->address == address, "not the start of an allocation");
  std::erase_if(Now().poisoned,
                [&](const auto& range) { return range.first - address < block->bytes.size(); });
  Now().memory.Remove(block);
}

std::byte* Resolve(CUdeviceptr address, std::size_t size) {
  Block* block = Holder(Now().memory, address);
  if (block == nullptr) block = Holder(Now().pinned, address);
  Require(block != nullptr && size <= block->bytes.size() - (address - block->address),
          "the range is outside every allocation");
  return &block->bytes[address - block->address];
}

extern "C" {

CUresult cuMemAlloc(CUdeviceptr* dptr, std::size_t bytesize) {
  return Call(__func__, Needs::kIdle, [&] {
    Require(bytesize != 0, "the size is 0");
    *dptr = Reserve(bytesize)->address;
  });
}

CUresult cuMemFree(CUdeviceptr dptr) {
  return Call(__func__, Needs::kIdle, [&] { Release(dptr); });
}

CUresult cuMemHostAlloc(void** pp, std::size_t bytesize, unsigned Flags) {
  return Call(__func__, Needs::kIdle, [&] {
    const bool mapped = (Flags & CU_MEMHOSTALLOC_DEVICEMAP) != 0;
    *pp = Now()
              .pinned
              .Add({.address = mapped ? NextAddress(bytesize) : 0, .bytes = Rubbish(bytesize)})
              ->bytes.data();
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* pdptr, void* p, unsigned Flags) {
  return Call(__func__, Needs::kContext, [&] {
    Require(Flags == 0 && PinnedAt(p)->address != 0, "the memory is not mapped");
    *pdptr = PinnedAt(p)->address;
  });
}

CUresult cuMemFreeHost(void* p) {
  return Call(__func__, Needs::kIdle, [&] { Now().pinned.Remove(PinnedAt(p)); });
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void* srcHost, std::size_t ByteCount) {
  return Call(__func__, Needs::kIdle, [&] {
    std::memcpy(Resolve(dstDevice, ByteCount), srcHost, ByteCount);
    Now().poisoned.erase(dstDevice);
  });
}

CUresult cuMemcpyDtoH(void* dstHost, CUdeviceptr srcDevice, std::size_t ByteCount) {
  return Call(__func__, Needs::kIdle,
              [&] { std::memcpy(dstHost, Resolve(srcDevice, ByteCount), ByteCount); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, std::size_t ByteCount,
                           CUstream hStream) {
  return Call(__func__, Needs::kContext, [&] {
    Resolve(dstDevice, ByteCount);
    Resolve(srcDevice, ByteCount);
    Submit(hStream, [=] {
      std::memmove(Resolve(dstDevice, ByteCount), Resolve(srcDevice, ByteCount), ByteCount);
      Now().poisoned.erase(dstDevice);
      Spend(Activity::Kind::kCopy, 2 * ByteCount);
    });
  });
}

// For launchers.
CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, std::size_t N, CUstream hStream) {
  return Call(__func__, Needs::kContext, [&] {
    Resolve(dstDevice, N);
    Submit(hStream, [=] {
      std::memset(Resolve(dstDevice, N), uc, N);
      Spend(Activity::Kind::kMemset, N);
    });
  });
}

}  // extern "C"
}  // namespace gpubench::fake
