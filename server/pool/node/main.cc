// gpubench-node: both ends of a Slurm job. On a node, it starts the workers, as node.proto
// describes. On the daemon's host, it keeps srun.
#include <cstdio>

#include "proto/common/text.h"
#include "server/pool/node/daemon_link.h"
#include "server/pool/node/node.h"
#include "server/pool/node/srun_parent.h"
#include "server/pool/slurm/job.h"

namespace gpubench::pool {
namespace {

int Serve() {
  DaemonLink link;
  try {
    Node node(link.stop());
    while (std::optional<wire::NodeRequest> request = link.Receive()) {
      if (const auto reply = node.Handle(*std::move(request))) link.Send(*reply);
    }
  } catch (const std::exception& error) {
    wire::NodeReply reply;
    reply.set_fault(ValidUtf8(error.what()));
    link.Send(reply);
  }
  return 0;
}

}  // namespace
}  // namespace gpubench::pool

int main(int argc, char** argv) {
  namespace pool = gpubench::pool;
  try {
    return argc > 2 && argv[1] == pool::kParentFlag ? pool::RunAsParent({argv + 2, argv + argc})
                                                    : pool::Serve();
  } catch (const std::exception& error) {
    fmt::print(stderr, "gpubench-node: {}\n", error.what());
    return 2;
  }
}
