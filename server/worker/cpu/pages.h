// Memory straight from the system.
#pragma once

#include <cstddef>
#include <memory>

#include "server/worker/device.h"

namespace gpubench::worker {

// Zeroed memory with inaccessible pages on both sides, so that code that strays far faults instead
// of damaging the worker.
class Pages : public Memory {
 public:
  static constexpr std::size_t kFenceBytes = 1 << 20;

  // Null if the system refuses.
  static std::unique_ptr<Pages> Map(std::size_t bytes);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() override;

  Address address() const override { return reinterpret_cast<Address>(data()); }
  std::byte* data() const { return start_ + kFenceBytes; }

 private:
  Pages(void* start, std::size_t size) : start_(static_cast<std::byte*>(start)), size_(size) {}

  std::byte* start_;
  std::size_t size_;
};

}  // namespace gpubench::worker
