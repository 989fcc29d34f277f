// Runs grids of CUDA threads on one thread of the system.
#pragma once

#include <string>

#include "server/worker/runtime/machine.h"

namespace gpubench::worker {

// Why CUDA would refuse this launch, as the end of a sentence; empty if it would not.
std::string BeyondLimits(const cpu::Launch& launch);

// Runs the blocks in order, each to its end. A thread gets a stack of its own only while it waits.
// The launch is within the limits. Throws KIND_FAULT, after which no other may follow.
void RunGrid(const cpu::Launch& launch);

// Throws the last fault again, if there was one: a host function may have caught it.
void ThrowIfFaulted();

// What libraries are attached to.
const cpu::Machine& TheMachine();

}  // namespace gpubench::worker
