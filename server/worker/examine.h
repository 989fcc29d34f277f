// The two halves of an ExamineRequest: the worker starts a tool, and the tool starts this program
// again.
#pragma once

#include <filesystem>
#include <string_view>

#include "server/worker/device.h"

namespace gpubench::worker {

// `gpubench-worker --examined FOLDER` calls RunExamined().
constexpr std::string_view kExaminedFlag = "--examined";

wire::ExamineReply Examine(const wire::ExamineRequest& request, const BlobReader& blobs);

// Carries out the request that Examine() left in `folder`, and leaves there how far it came.
void RunExamined(const std::filesystem::path& folder);

}  // namespace gpubench::worker
