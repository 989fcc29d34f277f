#include <cstdlib>
#include <memory>

#include "client/commands/flags.h"
#include "client/commands/output.h"
#include "client/commands/views.h"
#include "proto/common/error.h"
#include "proto/common/process.h"
#include "proto/common/words.h"

namespace gpubench::client {
namespace {

#ifdef __APPLE__
constexpr const char* kOpener = "open";
#else
constexpr const char* kOpener = "xdg-open";
#endif

struct OpenOptions {
  RunChoice choice;
  bool print = false;
};

// As `show` chooses.
v1::View ViewOf(Connection& daemon, const v1::RunRef& ref) {
  v1::GetRunRequest request;
  *request.mutable_run() = ref;
  request.set_page_size(1);
  const v1::Run run = daemon.Call(&Stub::GetRun, request).run();
  return run.has_baseline() && HasEnded(run.state()) ? DiffView(run, {}, false) : ResultsView(run);
}

ExitCode Open(const std::string& server, const OpenOptions& options) {
  Connection daemon(server);
  v1::GetLinkRequest request;
  const v1::RunRef ref = options.choice.Ref();
  if (!ref.ref().empty()) *request.mutable_view() = ViewOf(daemon, ref);
  const std::string url = daemon.Call(&Stub::GetLink, request).url();
  // An opener does with other schemes whatever their handlers do.
  if (!url.starts_with("http://") && !url.starts_with("https://")) {
    throw Error(
        Code::kUnavailable,
        "This daemon serves no dashboard. Its operator sets `web` in its config. Meanwhile, "
        "`gpubench show --format html` writes a run's page as a file.");
  }
  Print(Printable(url) + "\n");
  if (options.print) return ExitCode::kDone;
  request.set_sign_in(true);
  const char* browser = std::getenv("BROWSER");
  try {
    Child({.argv = {browser != nullptr && *browser != '\0' ? browser : kOpener,
                    daemon.Call(&Stub::GetLink, request).url()},
           .group = Command::Group::kOwnSession})
        .Detach();
  } catch (const Error& error) {
    if (error.code() != Code::kNotFound) throw;
    Say(fmt::format("{}. Open the link yourself, or name a program in BROWSER.", error.what()));
  }
  return ExitCode::kDone;
}

}  // namespace

Subcommand OpenCommand() {
  const auto options = std::make_shared<OpenOptions>();
  Flag run = options->choice.RefFlag("RUN");
  run.help = "A run's id, or any other REF (default: the pool's page)";
  return {.name = "open",
          .summary = "Open the dashboard in a browser",
          .examples = {"gpubench open", "gpubench open latest", "gpubench open 12 --print"},
          .groups = {{"Options",
                      {run,
                       {"--print", "", "Only print the link",
                        [options](const std::string&) { options->print = true; }}}},
                     options->choice.ProjectFlags()},
          .execute = [options](const std::string& server) { return Open(server, *options); }};
}

}  // namespace gpubench::client
