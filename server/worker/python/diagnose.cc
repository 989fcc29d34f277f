#include "server/worker/python/diagnose.h"

#include <google/protobuf/util/json_util.h>

#include "proto/common/error.h"
#include "proto/common/findings.h"
#include "proto/common/process.h"
#include "proto/common/text.h"

namespace gpubench::worker::python {

void Diagnose(const wire::DescribeRequest& request, wire::DescribeReply& reply) {
  const std::filesystem::path script = InstallPrefix() / "share/gpubench/python/doctor.py";
  for (const wire::PythonRequest& python : request.pythons()) {
    try {
      const Captured said = Capture(
          {.argv = {python.interpreter(), script, std::to_string(request.search().driver_cuda())},
           .environment = {python.environment().begin(), python.environment().end()}});
      wire::DescribeReply found;
      if (!said.exit.ok() || !google::protobuf::util::JsonStringToMessage(said.out, &found).ok()) {
        *found.add_findings() = Problem(
            "python",
            fmt::format("{} is no working Python 3.9 or later: it ended with {}. {}",
                        python.interpreter(), said.exit.Describe(), Abridge(said.err, 400)));
      }
      reply.MergeFrom(found);
    } catch (const Error& error) {
      *reply.add_findings() =
          Note("python", fmt::format("{}. Only Python kernels need it.", error.what()),
               InstallCommand({.apt = "python3-venv", .dnf = "python3.12", .conda = "python"}));
    }
  }
}

}  // namespace gpubench::worker::python
