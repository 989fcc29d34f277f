// The two halves of an ExamineRequest: the worker starts a tool, and the tool starts this program
// again.
#pragma once

#include <filesystem>
#include <string_view>

#include "server/worker/device.h"
#include "server/worker/python/host.h"

namespace gpubench::worker {

// `gpubench-worker --examined FOLDER` calls RunExamined().
constexpr std::string_view kExaminedFlag = "--examined";

wire::ExamineReply Examine(const wire::ExamineRequest& request, const BlobReader& blobs);

// Carries out the request that Examine() left in `folder`, and leaves there how far it came.
// `host` is null unless this process is Python, which it becomes if the request needs that.
void RunExamined(const std::filesystem::path& folder, const python::Host* host);

}  // namespace gpubench::worker
