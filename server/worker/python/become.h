// How a worker becomes a Python interpreter.
#pragma once

#include <array>

#include "server/worker/device.h"

namespace gpubench::worker::python {

// Writes the request's files, and replaces this process by its interpreter. That loads main.cc as
// a library, which answers the request on the two descriptors. Throws if it cannot be started.
[[noreturn]] void Become(const wire::PythonRequest& request, const BlobReader& blobs,
                         std::array<int, 2> channel);

// The part of Become() that is left to a fork: it gets a folder with the suite's files, and enters
// it.
void Settle(const wire::PythonRequest& request, const BlobReader& blobs);

}  // namespace gpubench::worker::python
