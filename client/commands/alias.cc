#include <fmt/format.h>

#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/rpc/connection.h"

namespace gpubench::client {
namespace {

struct AliasOptions {
  RunChoice choice;
  // Without a new name, it is to be removed.
  v1::Alias alias;
  Output output;
};

ExitCode Change(const std::string& server, const AliasOptions& options) {
  const v1::Alias& alias = options.alias;
  v1::SetAliasRequest request;
  request.set_project(options.choice.Project());
  *request.mutable_alias() = alias;
  const std::string project = Connection(server).Call(&Stub::SetAlias, request).project();
  const std::string outcome =
      alias.new_name().empty() ? "has no alias any more" : "goes on as " + alias.new_name();
  Print(
      Paragraph(fmt::format("In the project {}, {} {}.", project, alias.old_name(), outcome), {}));
  return ExitCode::kDone;
}

ExitCode List(const std::string& server, const AliasOptions& options) {
  v1::ListAliasesRequest request;
  request.set_project(options.choice.Project());
  options.output.Emit(AliasesReport(Connection(server).Call(&Stub::ListAliases, request)));
  return ExitCode::kDone;
}

}  // namespace

Subcommand AliasCommand() {
  const auto options = std::make_shared<AliasOptions>();
  const Flag old_name =
      RequiredArgument("OLD", "The former name: KERNEL, KERNEL/VARIANT or a whole case's",
                       *options->alias.mutable_old_name());
  const Flag new_name = RequiredArgument("NEW", "Its name now", *options->alias.mutable_new_name());
  const FlagGroup project = options->choice.ProjectFlags();
  const auto change = [options](const std::string& server) { return Change(server, *options); };
  return {.name = "alias",
          .summary = "Join a renamed kernel, variant or case to its past",
          .examples = {"gpubench alias set softmax/v2 softmax/warp"},
          .children = {
              {.name = "set",
               .summary = "Make diffs and histories take OLD and NEW for the same",
               .examples = {"gpubench alias set softmax/v2 softmax/warp",
                            "gpubench alias set sgemm gemm"},
               .groups = {{"Options", {old_name, new_name}}, project},
               .execute = change},
              {.name = "list",
               .summary = "List a project's aliases",
               .examples = {"gpubench alias list"},
               .groups = {project, options->output.Flags()},
               .execute = [options](const std::string& server) { return List(server, *options); }},
              {.name = "remove",
               .summary = "Part a name from its successor again",
               .examples = {"gpubench alias remove softmax/v2"},
               .groups = {{"Options", {old_name}}, project},
               .execute = change}}};
}

}  // namespace gpubench::client
