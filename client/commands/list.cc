#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/commands/sources.h"

namespace gpubench::client {
namespace {

struct ListOptions {
  std::string suite;
  v1::RunSpec spec;
  Output output;
};

ExitCode List(const std::string& server, ListOptions& options) {
  Connection daemon(server);
  AddSources(daemon, options.suite, options.spec);
  v1::ListKernelsRequest request = ListRequestFor(options.spec);
  *request.mutable_kernels() = options.spec.selection().kernels();
  WithCatalogHint(daemon, options.spec, [&] {
    options.output.Emit(KernelsReport(daemon.Call(&Stub::ListKernels, request)));
  });
  return ExitCode::kDone;
}

}  // namespace

Subcommand ListCommand() {
  const auto options = std::make_shared<ListOptions>();
  const Flag kernels = NamesFlag("KERNELS", "", "Names or globs (default: all)",
                                 *options->spec.mutable_selection()->mutable_kernels());
  return {.name = "list",
          .summary = "List a suite's kernels, variants and axes, and what is disabled",
          .examples = {"gpubench list", "gpubench list -s builtin 'soft*'"},
          .groups = {{"Options", {kernels, SuiteFlag(options->suite)}}, options->output.Flags()},
          .execute = [options](const std::string& server) { return List(server, *options); }};
}

}  // namespace gpubench::client
