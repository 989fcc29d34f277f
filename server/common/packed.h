// Many messages in little memory.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace gpubench {

// Holds each serialized, which for a case takes about a quarter of the room.
template <typename Message>
class Packed {
 public:
  void Add(const Message& message) { items_.push_back(message.SerializeAsString()); }

  std::size_t size() const { return items_.size(); }

  Message operator[](std::size_t index) const {
    Message message;
    (void)message.ParseFromString(items_[index]);
    return message;
  }

  // Keeps the items that have these indices, in that order.
  void Arrange(const std::vector<std::size_t>& indices) {
    std::vector<std::string> arranged;
    arranged.reserve(indices.size());
    for (const std::size_t index : indices) arranged.push_back(std::move(items_[index]));
    items_ = std::move(arranged);
  }

 private:
  std::vector<std::string> items_;
};

}  // namespace gpubench
