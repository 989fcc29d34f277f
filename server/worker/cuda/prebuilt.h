// The entries and symbols of a .ptx or .cubin source, of which only names and sizes are known.
#pragma once

#include "gpubench/worker/build.pb.h"
#include "server/worker/cuda/cubin.h"

namespace gpubench::worker::cuda {

// Gives the artifact their names and layouts. Throws an Error if the cubin lacks one.
void FindInPrebuilt(const wire::BuildSpec& spec, const Cubin& cubin, wire::Artifact& artifact);

}  // namespace gpubench::worker::cuda
