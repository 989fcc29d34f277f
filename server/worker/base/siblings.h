// Making several builds from one compilation.
#pragma once

#include <functional>
#include <string_view>

#include "server/worker/device.h"

namespace gpubench::worker {

// What this process and its ended children have used.
Seconds ProcessorTime();

// For when the shared compilation is done. Calls `finish` with the spec and with each of its
// siblings, as whole specs that have none. The `seconds` of each result are those of its own call.
wire::BuildResult FinishEach(
    const wire::BuildSpec& spec,
    const std::function<wire::BuildResult(const wire::BuildSpec& one)>& finish);

// Adds to each result the part of `total` that no result has yet.
void AddSharedSeconds(Seconds total, wire::BuildResult& result);

// Whether an object file initialises a template's static variable when it is loaded. One entry's
// template would then run code in the others' libraries.
bool InitialisesTemplates(std::string_view object);

wire::BuildResult ResultOf(wire::BuildResult::Outcome outcome, const std::string& log = "");

}  // namespace gpubench::worker
