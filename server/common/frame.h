// How messages travel between the daemon and a worker: each follows its length, which is four
// bytes, least significant first.
#pragma once

#include <google/protobuf/message_lite.h>

#include <string>

namespace gpubench {

// `message` with its length before it.
std::string Frame(const google::protobuf::MessageLite& message);

// Moves the first message of `received` into `message`. False, with nothing changed, while not all
// of it has arrived. Throws Error if the bytes are no such message.
bool Unframe(std::string& received, google::protobuf::MessageLite& message);

}  // namespace gpubench
