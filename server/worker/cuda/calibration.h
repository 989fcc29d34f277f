// What a GPU's timer and memory can do.
#pragma once

#include "gpubench/v1/device.pb.h"
#include "server/worker/cuda/timer.h"

namespace gpubench::worker::cuda {

// Takes a few hundred cold samples. The copy rate is 0 if the GPU has no room for a large copy.
v1::Calibration Calibrate(const Gpu& gpu, Timer& timer);

}  // namespace gpubench::worker::cuda
