#include "server/execution/attachment.h"

#include <algorithm>

namespace gpubench::execution {

pool::Attachment AttachmentOf(const v1::RunSpec& spec, const suite::Plan& plan,
                              const v1::Device& device, bool is_local) {
  if (!is_local) {
    throw Error(Code::kFailedPrecondition,
                "Your own process can run cases only for your private daemon. Add --server local.");
  }
  if (spec.has_against() || plan.groups.empty())
    throw Invalid("An attached run has cases, and no baseline.");
  const bool is_live = spec.attachment().live();
  if (is_live && device.exclusive_process()) {
    throw Error(Code::kFailedPrecondition,
                "{} takes one process at a time, so the daemon cannot probe it while yours is on "
                "it. Use a suite file.",
                device.id());
  }
  const Case& first = *std::ranges::find_if(plan.groups[0].cases, &Case::reported);
  if (first.Is<CommandKind>())
    throw Invalid("{} is a command, so run that itself in a debugger.", first.result.name());
  const auto* python = std::get_if<PythonKind>(&first.kind);
  return {spec.attachment().socket(), python != nullptr ? python->interpreter->name : "", is_live};
}

}  // namespace gpubench::execution
