// The copies of references' outputs.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "server/worker/array.h"

namespace gpubench::worker {

// Sets of copies, by the slots that the daemon names. The device must outlive it.
class Kept {
 public:
  explicit Kept(Device& device) : device_(device) {}

  void Empty(std::uint32_t slot) { slots_.erase(slot); }
  void Keep(std::uint32_t slot, const Array& array);
  // The copy that has the name, the type and the shape of `spec`, if there is one.
  std::optional<Array> Find(std::uint32_t slot, const wire::Buffer& spec);
  std::vector<Array> All(std::uint32_t slot);

  wire::CarryReply Carry(const wire::CarryRequest& request);

 private:
  struct Copy {
    wire::Buffer spec;
    std::unique_ptr<Memory> memory;
  };

  Address Add(std::uint32_t slot, const wire::Buffer& spec);

  Device& device_;
  std::map<std::uint32_t, std::map<std::string, Copy>> slots_;
};

}  // namespace gpubench::worker
