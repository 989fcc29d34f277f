// Whether a suite's arguments fit the parameters and variables that a compiler has described.
#pragma once

#include <cstdint>
#include <string>

#include "gpubench/worker/build.pb.h"

namespace gpubench {

using BufferSpecs = google::protobuf::RepeatedPtrField<wire::Buffer>;

constexpr std::uint32_t kTensorMapBytes = 128;

// The first argument or symbol's value that does not fit, with what to pass instead; empty if all
// do. `buffers` are the load's.
std::string FindMisfit(const wire::Program& program, const wire::Artifact& artifact,
                       BufferSpecs buffers);

// Where the members of a struct or an array lie: as `layout` says or, if it is opaque, as C would
// place them in the order in which they were written.
wire::Layout PlacesOf(const wire::Argument& argument, const wire::Layout& layout);

// The call as it is made. A setup that has no parameters goes without the arguments.
wire::Call SetupCallOf(const wire::Program& program, const wire::Artifact& artifact);

}  // namespace gpubench
